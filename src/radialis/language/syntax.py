"""Text to syntax trees. A formula is only ever parsed, never run as Python."""

import ast
import keyword
import re
import unicodedata
import warnings

from radialis.errors import ProblemError

LENGTH_LIMIT = 1_000_000
_RESERVED = set(keyword.kwlist) - {"and", "or", "not"}
_ESCAPE = "ǃ"  # a letter to Python; appended to a keyword, it makes an ordinary name
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_TOKEN = re.compile(
    rf"""'[^'\n]*'|"[^"\n]*"|#.*|[{_RAISED}]+|(?<!\w)[^\W\d][^\W{_RAISED}]*|[<>=!]=|[=^()\[\]−–×·⋅≤≥]|[^\S \n]"""
)
_SPELLINGS = {"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "≤": "<=", "≥": ">="}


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


def _split(text: str) -> list[str]:
    """The sides of each '=' outside brackets, in Python's spelling."""
    if len(text) > LENGTH_LIMIT:
        raise ProblemError(f"the formula is longer than {LENGTH_LIMIT:,} characters, which is the limit")
    depth = 0

    def translate(match: re.Match[str]) -> str:
        nonlocal depth
        token = match[0]
        depth += (token in "([") - (token in ")]")
        if depth < 0:
            raise ProblemError(f"a '{token}' closes no bracket")
        if token == "=" and depth == 0:
            return "\0"
        if token[0] in _RAISED:
            return "**" + canonical(token).replace("−", "-") + " "
        if token[0] in "'\"":
            return token.replace("\\", "\\\\")  # a backslash in a path is no escape
        if token.isspace():
            return " "
        return token + _ESCAPE if token in _RESERVED else _SPELLINGS.get(token, token)

    sides = _TOKEN.sub(translate, text.replace("\0", " ")).split("\0")
    if depth:
        raise ProblemError("a bracket is never closed")
    return sides


def _tree(text: str) -> ast.expr:
    if not text.strip():
        raise ProblemError("a formula is missing")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"({text}\n)", mode="eval").body  # the brackets let a formula span lines
    except (RecursionError, MemoryError):
        raise ProblemError("the formula is too long or nested too deeply; move parts of it to [define]") from None
    except UnicodeError:
        raise ProblemError("the formula has bytes that are not text") from None
    except SyntaxError as error:
        if "leading zeros" in error.msg:
            raise ProblemError("a whole number cannot begin with 0") from None
        if "does not match" in error.msg:
            raise ProblemError("a round bracket is paired with a square one") from None
        if "too many nested" in error.msg:
            raise ProblemError("brackets are nested more than 200 deep, which is the limit") from None
        rest = (error.text or "")[max((error.offset or 1) - 1, 0) :].strip().replace(_ESCAPE, "")[:20]
        place = f"near '{rest}'" if rest.strip(")") else "at its end"
        hint = "; every product needs a '*'" * bool(re.search(r"[\w)]\s+[\w(]|\b\d+[^\W\de]|\)\w", text))
        raise ProblemError(f"the formula cannot be read {place}{hint}") from None
    if isinstance(tree, ast.Tuple) and (tree.lineno, tree.col_offset) == (1, 0):
        raise ProblemError("a comma stands outside brackets; a decimal is written 1.5, and a vector (1, 5)")
    return tree
