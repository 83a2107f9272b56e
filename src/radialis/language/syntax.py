"""Text to syntax trees. A formula is only ever parsed, never run as Python."""

import ast
import keyword
import re
import threading
import unicodedata

from radialis.errors import ProblemError

LENGTH_LIMIT = 1_000_000
_RESERVED = set(keyword.kwlist) - {"and", "or", "not"}
_ESCAPE = "ǃ"  # a letter to Python; appended to a keyword, it makes an ordinary name
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_SPELLINGS = {"^": "**", "≤": "<=", "≥": ">=", "≠": "!="} | dict.fromkeys("−–—‐‑", "-") | dict.fromkeys("×·⋅∙∗", "*")
_SPELLINGS |= dict.fromkeys("÷∕⁄", "/") | dict.fromkeys("\u200b\u2060\ufeff", "")  # the last are unseen, and get pasted
_ADVICE = {
    "√": "write sqrt(x)",
    "°": "angles are in radians, as in 30*pi/180, and no number has a unit",
    "∇": "write grad(u), div(v) or laplace(u)",
    "∆": "write laplace(u)",
    "∂": "write diff(u, x)",
    "'": "a derivative is written diff(u, x), and a quote needs its partner",
    **dict.fromkeys("′’", "a derivative is written diff(u, x)"),
    "{": "use round brackets",
    ";": "a comma parts arguments, and several equations go in a list",
    "|": "write abs(x) for a size, and 'or' between conditions",
    "\\": "it is plain text, not LaTeX",
}
_TOKEN = re.compile(  # whatever Python would not take as it is, and the brackets
    rf"""(?P<text>'[^'\n]*'|"[^"\n]*"|[‘“„][^‘’“”\n]*[‘’“”])|#.*|[<>=!]=|[=()\[\]{re.escape("".join(_SPELLINGS))}]"""
    rf"|[{RAISED}]+|[^\S \n]|\b(?:(?:{'|'.join(sorted(_RESERVED))})(?![^\W{RAISED}])"
    rf"|(?P<name>(?=[a-zA-Z_]\w*?[^\W\0-\x7f{RAISED}]|[^\W\d\0-\x7f])[^\W{RAISED}]+)"
    r"|(?<!\d\.)(?P<number>\d[\d_.]*+(?:[eE][-+]?\d+)?[jJ]?)(?=and|or|not|else|for|i[fns]))"
)
_parsing = threading.Lock()  # Python 3.11 counts the depth of a tree in one place for all threads


def canonical(name: str) -> str:
    """A name as Python's parser reads it: the micro sign, for one, becomes Greek mu."""
    return unicodedata.normalize("NFKC", name)


def plain(identifier: str) -> str:
    """The user's spelling of a name in a syntax tree."""
    return identifier.removesuffix(_ESCAPE)


def parse(text: str) -> ast.expr:
    sides = _split(text)
    if len(sides) > 1:
        raise ProblemError("this must be a formula, not an equation; a comparison is written '=='")
    return _tree(sides[0])


def parse_equation(text: str) -> tuple[ast.expr, ast.expr]:
    sides = _split(text)
    if len(sides) != 2:
        raise ProblemError(f"an equation needs exactly one '=', and this has {len(sides) - 1}")
    return _tree(sides[0]), _tree(sides[1])


def parse_sides(text: str) -> list[ast.expr]:
    """Of a formula or an equation."""
    return [_tree(side) for side in _split(text)]


def quote(node: ast.AST) -> str:
    return ast.unparse(node).replace(_ESCAPE, "")


def _is_name(text: str) -> bool:
    """Many formulas are no more than that, and need neither the tokens nor Python's parser, which are slow to start."""
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)


def _split(text: str) -> list[str]:
    """The sides of each '=' outside brackets, in Python's spelling."""
    if len(text) > LENGTH_LIMIT:
        raise ProblemError(f"the formula is longer than {LENGTH_LIMIT:,} characters, which is the limit")
    if _is_name(text):
        return [text]
    depth = 0

    def translate(match: re.Match[str]) -> str:
        nonlocal depth
        token = match[0]
        if token in ("(", ")", "[", "]"):
            depth += 1 if token in "([" else -1
            if depth < 0:
                raise ProblemError(f"a '{token}' closes no bracket")
            return token
        if token == "=" and depth == 0:
            return "\0"
        if token[0] in RAISED:
            return "**" + canonical(token).replace("−", "-") + " "
        if match.lastgroup == "text":
            if token[0] == "'" and text[match.start() - 1 : match.start()].isalnum():
                raise ProblemError(f"a name cannot end in a prime; {_ADVICE['′']}")
            return repr(token[1:-1])  # a backslash in a path is no escape
        if match.lastgroup == "number":
            if not re.match(r"(and|or)\b", text[match.end() : match.end() + 4]):
                raise ProblemError(f"the formula cannot be read after '{token}'; every product needs a '*'")
            return token + " "
        if token.isspace():
            return " "
        token = canonical(token) if match.lastgroup == "name" else token
        return token + _ESCAPE if token in _RESERVED else _SPELLINGS.get(token, token)

    sides = _TOKEN.sub(translate, text.replace("\0", " ")).split("\0")
    if depth:
        raise ProblemError("a bracket is never closed")
    return sides


def _tree(text: str) -> ast.expr:
    if not (word := text.strip()):
        raise ProblemError("a formula is missing")
    if _is_name(word):
        return ast.Name(word, ast.Load())
    try:
        with _parsing:
            tree = ast.parse(f"({text}\n)", mode="eval").body  # the brackets let a formula span lines
    except (RecursionError, MemoryError):
        raise ProblemError(
            "the formula is nested too deeply, or has a run of more than about 2,500 terms, which is the limit; "
            "move parts of it to [define]"
        ) from None
    except UnicodeError:
        raise ProblemError("the formula has bytes that are not text") from None
    except SyntaxError as error:
        if "leading zeros" in error.msg:
            raise ProblemError("a whole number cannot begin with 0") from None
        if "integer string conversion" in error.msg:
            raise ProblemError("a whole number is above 1e308, which is the limit") from None
        if "does not match" in error.msg:
            raise ProblemError("a round bracket is paired with a square one") from None
        if "too many nested" in error.msg:
            raise ProblemError("brackets are nested more than 200 deep, which is the limit") from None
        rest = (error.text or "")[max((error.offset or 1) - 1, 0) :].strip().replace(_ESCAPE, "")[:20]
        place = f"near '{rest}'" if rest.strip(")") else "at its end"
        raise ProblemError(f"the formula cannot be read {place}{_advice(text)}") from None
    if isinstance(tree, ast.Tuple) and (tree.lineno, tree.col_offset) == (1, 0):
        raise ProblemError("a comma stands outside brackets; a decimal is written 1.5, and a vector (1, 5)")
    return tree


def _advice(text: str) -> str:
    text = re.sub(r"'[^']*'(?!')|#.*", "", text) if re.search(r"[(\[,=]\s*'", text) else text
    for sign in (sign for sign in _ADVICE if sign in text):
        return f"; {_ADVICE[sign]}"
    is_joined = re.search(r"[\w)]\s+[\w(]|\b\d+[^\W\de]|\)\w", re.sub(r"\b(and|or|not)\b", "+", text))
    return "; every product needs a '*', and no number has a unit" * bool(is_joined)
