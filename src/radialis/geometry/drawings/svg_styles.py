"""The properties of SVG elements that decide whether and where they show."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from radialis.errors import ProblemError, printable
from radialis.geometry.drawings.limits import RULE_LIMIT

INHERITED = {"fill": "black", "stroke": "none", "visibility": "visible", "stroke-dasharray": "none"}
INHERITED |= {"fill-opacity": "1", "stroke-opacity": "1"}
_OWN = ("display", "opacity", "transform", "transform-origin", "transform-box", "clip-path", "mask")
_WATCHED = {*INHERITED, *_OWN}
_COMPOUND = re.compile(r"(\*|[\w-]*)([.#][\w-]+)*")


class _Rule(NamedTuple):
    specificity: tuple[int, int, int]
    path: list[set[str]]  # the marks of some ancestors, then those of the element
    properties: dict[str, str]


def tag_of(element: Element) -> str:
    """Tags of other vocabularies keep their namespace."""
    return element.tag.removeprefix("{http://www.w3.org/2000/svg}")


class Styles:
    def __init__(self, root: Element) -> None:
        sheet = " ".join(own.text or "" for own in root.iter() if tag_of(own) == "style")
        sheet = re.sub(r"(?s)/\*.*?(\*/|$)", "", sheet)
        sheet = re.sub(r"@[^{};]*+(;|\{([^{}]++|\{[^{}]*+\})*+\})", "", sheet)
        blocks = (block.partition("{") for block in sheet.split("}"))
        rules = [
            _rule(selector.strip(), properties)
            for selectors, _, body in blocks
            if (properties := _declared(body))
            for selector in selectors.split(",")
            if not re.search(r":(hover|focus|active)", selector)
        ]
        if len(rules) > RULE_LIMIT:
            raise ProblemError(f"it has more than {RULE_LIMIT:,} style rules, which is the limit")
        self._rules = sorted(rules, key=lambda rule: rule.specificity)

    def of(self, lineage: Sequence[Element], parent: dict[str, str]) -> dict[str, str]:
        """The properties of the last element in `lineage`."""
        element, marks = lineage[-1], _marks(lineage[-1])
        own = {key: value.strip() for key, value in element.attrib.items() if key in _WATCHED}
        for rule in self._rules:
            ancestors = map(_marks, lineage[:-1])
            if rule.path[-1] <= marks and all(any(step <= above for above in ancestors) for step in rule.path[:-1]):
                own |= rule.properties
        own |= _declared(element.get("style", ""))
        return {key: parent[key] for key in INHERITED} | {key: own[key] for key in own if own[key] != "inherit"}


def _marks(element: Element) -> set[str]:
    return {tag_of(element), f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}


def _declared(text: str) -> dict[str, str]:
    pairs = ((key.strip().lower(), value) for key, _, value in (own.partition(":") for own in text.split(";")))
    return {key: value.replace("!important", "").strip() for key, value in pairs if key in _WATCHED}


def _rule(selector: str, properties: dict[str, str]) -> _Rule:
    if not selector or not all(_COMPOUND.fullmatch(step) for step in selector.split()):
        raise ProblemError(f"the style rule for '{printable(selector[:60])}' cannot be read; save it as plain SVG")
    path = [set(re.findall(r"[.#]?[\w-]+", step)) for step in selector.split()]
    return _Rule((selector.count("#"), selector.count("."), sum(map(len, path))), path, properties)


def is_zero(value: str) -> bool:
    return bool(re.fullmatch(r"[0.]+%?", value))


def paints(style: dict[str, str], paint: str) -> bool:
    """Whether the "fill" or the "stroke" shows."""
    return style[paint].lower() not in ("none", "transparent") and not is_zero(style[f"{paint}-opacity"])
