"""Pieces of HTML for pages and notebooks. Whatever a user wrote goes through `text` or `math`."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from numbers import Number
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from radialis.errors import printable
from radialis.output import summary
from radialis.output.figures import write_figure
from radialis.output.mathml import code, math
from radialis.problem.conditions import flattened
from radialis.problem.keys import as_list
from radialis.problem.statement import Problem
from radialis.results.solution import Solution

_PLACES = {"all": "the boundary", "rest": "the rest"}
_CELL = 'style="text-align:left"'  # notebooks would put it right


def text(words: object) -> str:
    return escape(printable(str(words)))


def paragraph(words: str) -> str:
    return f"<p>{text(words)}</p>" if words else ""


def table(rows: Iterable[Sequence[str]], heading: Sequence[str] = ()) -> str:
    """Its cells are HTML already. Columns that are empty under their heading are left out."""
    rows = list(rows)
    kept = [k for k, column in enumerate(zip(*rows, strict=True)) if any(column)]
    lines = [("th", [text(own) for own in heading])] * bool(heading) + [("td", row) for row in rows]
    body = "\n".join("<tr>" + "".join(f"<{tag} {_CELL}>{row[k]}</{tag}>" for k in kept) + "</tr>" for tag, row in lines)
    return f"<table>\n{body}\n</table>" if rows else ""


def image(data: bytes, kind: str, description: str, width: float) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return f'<p><img alt="{text(description)}" style="width:{width:.0f}px;max-width:100%" src="{source}"></p>'


def figure_image(figure: Figure, description: str) -> str:
    write_figure(figure, buffer := io.BytesIO(), ".png")
    pixels = int.from_bytes(buffer.getvalue()[16:20])  # the width, in a PNG's header
    return image(buffer.getvalue(), "png", description, 0.75 * pixels)


def results(solution: Solution) -> str:
    """Each number with its error, as the command prints them."""
    (heading, *rows), notes = summary.rows_of(solution), summary.notes_of(solution)
    cells = [[text(cell) for cell in row] for row in rows]
    return "\n".join([paragraph(solution.outcome), table(cells, heading), *map(paragraph, notes)])


def statement(problem: Problem) -> str:
    """The equations, and beside each other formula where it holds."""
    keys = problem.keys
    rows = [["in the domain", _equations(keys["equations"])]]
    rows += [
        [f"on {_PLACES.get(key) or text(key)}", _equations(entry) or "no condition"]
        for key, entry in flattened(keys.get("boundary", {}))
    ]
    rows.append(["periodic", text(", ".join(np.ravel(keys.get("periodic", []))))])
    rows += [[f"round {text(key)}", _equations(entry)] for key, entry in flattened(keys.get("interfaces", {}))]
    rows += [[f"in {text(name)}", _values(values)] for name, values in keys.get("regions", {}).items()]
    rows.append(["so that", _equations(keys.get("constraints", []))])
    if span := problem.span:
        rows.append([f"at t = {span.start:g}", _values(keys.get("initial", {}))])
        rows.append(["until", math("t", repr(float(span.end)))])
    if problem.eigen:
        rows.append(["eigenvalue", math(problem.eigen.value.value.name)])
    rows.append(["unknown", ", ".join(map(math, problem.unknowns))])
    rows.append(["coordinates", text(keys.get("coordinates", ""))])
    rows.append(["where", _values(keys.get("define", {}))])
    return table(row for row in rows if row[1])


def shapes(problem: Problem) -> str:
    named = [("domain", problem.keys["domain"]), *problem.keys.get("shapes", {}).items()]
    rows = [[text(name), code(own) if isinstance(own, str) else _kind(own)] for name, own in named]
    return table(rows + [[text(name), math(str(own))] for name, own in problem.keys.get("parts", {}).items()])


def reports(problem: Problem) -> str:
    return table([text(name), math(str(own))] for name, own in problem.keys.get("report", {}).items())


def _equations(entry: Any) -> str:
    return "".join(f'<div style="margin:0.3em 0">{math(str(own))}</div>' for own in as_list(entry))


def _values(values: Mapping[str, Any]) -> str:
    def written(name: str, value: Any) -> str:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, str | Number | list | tuple):
            return math(name, str(value) if isinstance(value, str | Number) else str(value).replace("'", ""))
        return f"{math(name)} is {_kind(value)}"

    style = 'style="display:inline-block;margin:0.3em 1.8em 0.3em 0"'
    return "".join(f"<span {style}>{written(*entry)}</span>" for entry in values.items())


def _kind(value: Any) -> str:
    return f"given in Python ({text(type(value).__name__)})"
