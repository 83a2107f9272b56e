"""Formulas as MathML, which browsers typeset by themselves."""

import ast
import re
import unicodedata
from html import escape

import numpy as np

from radialis.errors import ProblemError, printable
from radialis.language import syntax

_LONGEST = 600  # characters: a longer formula is easier to read as it was typed
_SUM, _PRODUCT, _POWER, _ATOM = 1, 2, 3, 4  # how tightly each binds; a comparison has 0
_LETTERS = "αβγδεζηθικλμνξπρστυφχψω"
_GREEK = {unicodedata.name(own).split()[-1].lower().replace("lamda", "lambda"): own for own in _LETTERS}
_GREEK |= {name.title(): own.upper() for name, own in _GREEK.items()} | {"eps": "ε"}
_SIGNS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "−",
    ast.USub: "−",
    ast.UAdd: "+",
    ast.And: "∧",
    ast.Or: "∨",
    ast.Not: "¬",
    ast.Lt: "&lt;",
    ast.LtE: "≤",
    ast.Gt: "&gt;",
    ast.GtE: "≥",
    ast.Eq: "=",
    ast.NotEq: "≠",
}
_NABLA, _PARTIAL, _THIN = (
    '<mi mathvariant="normal">∇</mi>',
    '<mi mathvariant="normal">∂</mi>',
    '<mspace width="0.17em"/>',
)
_PREFIXES = {
    "grad": _NABLA,
    "div": _NABLA + "<mo>⋅</mo>",
    "curl": _NABLA + "<mo>×</mo>",
    "laplace": f"<msup>{_NABLA}<mn>2</mn></msup>",
}
_INFIXES = {"dot": "⋅", "inner": ":", "cross": "×", "outer": "⊗"}
_FENCES = {"abs": "|", "norm": "‖"}
_BOLD = {"normal": "𝐧", "tangent": "𝐭", "identity": "𝐈"}

Typeset = tuple[str, int]  # one element, and how tightly it binds


def math(*sides: str) -> str:
    """A formula or an equation; or several formulas, with equals signs between them."""
    try:
        if sum(map(len, sides)) <= _LONGEST:
            trees = [tree for side in sides for tree in syntax.parse_sides(side)]
            return f'<math displaystyle="true">{"<mo>=</mo>".join(_typeset(tree)[0] for tree in trees)}</math>'
    except (ProblemError, RecursionError):
        pass
    return code(" = ".join(sides))


def code(text: str) -> str:
    return f"<code>{escape(printable(text[: 10 * _LONGEST]))}{'…' * (len(text) > 10 * _LONGEST)}</code>"


def _row(*parts: str) -> str:
    return f"<mrow>{''.join(parts)}</mrow>"


def _fenced(inner: str, left: str = "(", right: str = ")") -> str:
    stretch = "" if "<mfrac>" in inner else ' stretchy="false"'
    return _row(
        f'<mo form="prefix"{stretch} rspace="0" lspace="0">{left}</mo>',
        inner,
        f'<mo form="postfix"{stretch} rspace="0" lspace="0">{right}</mo>',
    )


def _within(node: ast.expr, binding: int) -> str:
    text, own = _typeset(node)
    return text if own >= binding else _fenced(text)


def _listed(nodes: list[ast.expr], *more: str) -> str:
    return "<mo>,</mo>".join([*(_typeset(own)[0] for own in nodes), *more])


def _name(name: str) -> str:
    if found := re.fullmatch(r"([^_]+)_(.+)|([^\W\d_]+)(\d+)", name := syntax.plain(name)):
        stem, index = filter(None, found.groups())
        if len(_GREEK.get(stem, stem)) == 1:
            return f"<msub>{_name(stem)}{f'<mn>{index}</mn>' if index.isdigit() else _word(index)}</msub>"
    return _word(_BOLD.get(name, name))


def _word(word: str) -> str:
    return f"<mi>{escape(_GREEK.get(word, word))}</mi>"


def _number(value: complex) -> Typeset:
    if isinstance(value, complex):
        unit = '<mi mathvariant="normal">i</mi>'
        return (unit, _ATOM) if value == 1j else (_row(_number(value.imag)[0], unit), _PRODUCT)
    digits, _, power = (str(value) if isinstance(value, int) else _shortest(value)).partition("e")
    if not power:
        return f"<mn>{digits}</mn>", _ATOM
    ten = f"<msup><mn>10</mn><mn>{str(int(power)).replace('-', '−')}</mn></msup>"
    return (ten, _POWER) if digits == "1" else (_row(f"<mn>{digits}</mn><mo>×</mo>", ten), _PRODUCT)


def _shortest(value: float) -> str:
    """With every digit that it has."""
    is_plain = not value or 1e-3 <= abs(value) < 1e6
    return (np.format_float_positional if is_plain else np.format_float_scientific)(value, trim="-")


def _typeset(node: ast.expr) -> Typeset:
    match node:
        case ast.Constant(value=int() | float() | complex() as value):
            return _number(value)
        case ast.Name(id=name):
            return _name(name), _ATOM
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return _fenced(_listed(items)), _ATOM
        case ast.Subscript(value=value, slice=index):  # not lowered, since it counts from 0
            return _row(_within(value, _ATOM), _fenced(_listed(getattr(index, "elts", [index])), "[", "]")), _ATOM
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _SIGNS:
            return _row(f'<mo form="prefix">{_SIGNS[type(op)]}</mo>', _within(operand, _PRODUCT)), _SUM
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as op, right=right):
            return _row(_within(left, _SUM), f"<mo>{_SIGNS[type(op)]}</mo>", _within(right, _PRODUCT)), _SUM
        case ast.BinOp(left=ast.UnaryOp(op=ast.USub(), operand=left), op=ast.Mult() | ast.Div() as op, right=right):
            return _typeset(ast.UnaryOp(ast.USub(), ast.BinOp(left, op, right)))
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            return _product(left, right)
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            return f"<mfrac>{_typeset(left)[0]}{_typeset(right)[0]}</mfrac>", _POWER
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            return f"<msup>{_within(left, _ATOM)}{_typeset(right)[0]}</msup>", _POWER
        case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(op) in _SIGNS for op in ops):
            pairs = (f"<mo>{_SIGNS[type(op)]}</mo>{_within(own, _SUM)}" for op, own in zip(ops, rest, strict=True))
            return _row(_within(left, _SUM), *pairs), 0
        case ast.BoolOp(op=op, values=values):
            return _row(f"<mo>{_SIGNS[type(op)]}</mo>".join(_within(own, _SUM) for own in values)), 0
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            if not keywords and (found := _notation(name, args)):
                return found
            named = (_row(_name(own.arg or ""), "<mo>=</mo>", _typeset(own.value)[0]) for own in keywords)
            return _row(_word(syntax.plain(name)), _fenced(_listed(args, *named))), _ATOM
    return f"<mtext>{escape(printable(syntax.quote(node)))}</mtext>", _ATOM if isinstance(node, ast.Constant) else 0


def _product(left: ast.expr, right: ast.expr) -> Typeset:
    """A factor after grad(u) would seem to be under the nabla, and one that begins with a digit to be more digits."""
    first, binding = _typeset(left)
    is_signed = isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult | ast.Div)  # as in -a*b
    last = left.right if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult) else left
    if _is_open(last, *_INFIXES) or binding < _PRODUCT and not is_signed:
        first = _fenced(first)
    second = _within(right, _PRODUCT)
    sign = "<mo>×</mo>" if re.match(r"(<m(row|sup|frac)>)*<mn>", second) else _THIN
    return _row(first, sign, second), _SUM if is_signed and binding < _PRODUCT else _PRODUCT


def _is_open(node: ast.expr, *more: str) -> bool:
    """Whether it is written with an operator that has no closing bracket."""
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in (*_PREFIXES, *more)


def _notation(name: str, args: list[ast.expr]) -> Typeset | None:
    """For the functions that have one on paper."""
    if name == "diff" and len(args) > 1 or name == "dn" and len(args) == 1:
        return _derivative(args[0], args[1:] or [ast.Name("n")])
    if len(args) == 2 and name in _INFIXES:
        left, right = (_typeset(own)[0] if _is_open(own) and k else _within(own, _POWER) for k, own in enumerate(args))
        return _row(left, f"<mo>{_INFIXES[name]}</mo>", right), _PRODUCT
    if len(args) != 1:
        return None
    if name in _PREFIXES:
        return _row(_PREFIXES[name], _typeset(args[0])[0] if _is_open(args[0]) else _within(args[0], _ATOM)), _PRODUCT
    if name in _FENCES:
        return _fenced(_typeset(args[0])[0], _FENCES[name], _FENCES[name]), _ATOM
    if name == "transpose":
        return f'<msup>{_within(args[0], _ATOM)}<mi mathvariant="normal">T</mi></msup>', _POWER
    return (f"<msqrt>{_typeset(args[0])[0]}</msqrt>", _POWER) if name == "sqrt" else None


def _derivative(value: ast.expr, steps: list[ast.expr]) -> Typeset | None:
    orders: list[tuple[str, int]] = []
    for step in steps:
        if isinstance(step, ast.Constant) and isinstance(step.value, int) and orders:
            orders[-1] = orders[-1][0], step.value
        elif isinstance(step, ast.Name) and (not orders or re.fullmatch(r"[xyzrt]|x\d+", step.id)):
            orders.append((step.id, 1))
        else:
            return None

    def raised(base: str, order: int) -> str:
        return base if order == 1 else f"<msup>{base}<mn>{order}</mn></msup>"

    above = _row(raised(_PARTIAL, sum(order for _, order in orders)), _within(value, _ATOM))
    below = _row(*(_PARTIAL + raised(_name(name), order) for name, order in orders))
    return f"<mfrac>{above}{below}</mfrac>", _POWER
