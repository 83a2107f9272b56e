"""One page that tells the whole of a solution, and needs no other file, no script and no network."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from radialis.output import figures, listing, markup
from radialis.output.inventory import take_inventory
from radialis.output.part_plots import part_figure
from radialis.output.probes import Probe
from radialis.results.solution import Solution

_FRAMES = 25
_MOST_PARTS = 60  # that are listed
_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.7rem; }
h2 { font-size: 1.2rem; margin-top: 2.2rem; border-bottom: 1px solid #ccc; break-after: avoid; }
section { overflow-x: auto; }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 1.6rem 0.3rem 0; border-bottom: 1px solid #e8e8e8; vertical-align: baseline; }
td:first-child { min-width: 7rem; }
th { font-weight: 600; }
math { font: 1.1em "Latin Modern Math", "STIX Two Math", "Cambria Math", "DejaVu Math TeX Gyre", math; }
</style>
"""


def write_page(solution: Solution, path: Path, **options: Any) -> None:
    problem = solution.problem
    title = markup.text(problem.title or f"The solution for {', '.join(problem.fields)}")
    sections = {
        "Results": [markup.results(solution), *_pictures(solution, options)],
        "Problem": [markup.statement(problem)],
        "Reported numbers": [markup.reports(problem)],
        "Shape and parts": [markup.shapes(problem), *_parts(solution)],
        "Network and error": _network(solution),
    }
    lines = [_HEAD + f"<title>{title}</title>\n</head>\n<body>\n<h1>{title}</h1>"]
    for heading, parts in sections.items():
        lines += [f"<section>\n<h2>{heading}</h2>", *parts, "</section>"] * any(parts)
    path.write_text("\n".join([*lines, "</body>\n</html>\n"]), encoding="utf-8")


def _pictures(solution: Solution, options: dict[str, Any]) -> list[str]:
    found = [markup.figure_image(figures.picture(solution, has_title=False, **options), "The solution")]
    if solution.problem.span and solution.problem.domain.dimension == 2:
        from radialis.output.animation import write_animation

        with TemporaryDirectory() as folder:
            write_animation(solution, film := Path(folder, "film.gif"), frames=_FRAMES, **options | {"t": None})
            data = film.read_bytes()
        pixels = int.from_bytes(data[6:8], "little")  # the width, in a GIF's header
        found.append(markup.image(data, "gif", "The solution in time", pixels))
    return found


def _parts(solution: Solution) -> list[str]:
    inventory = take_inventory(solution.problem)._replace(title="")
    heading, *rows = listing.part_rows(inventory)
    found = [markup.table(([markup.text(cell) for cell in row] for row in rows[:_MOST_PARTS]), heading)]
    if len(rows) > _MOST_PARTS:
        found.append(markup.paragraph(f"These are the first {_MOST_PARTS} of {len(rows):,} parts."))
    if inventory.frame.dimension <= 3:
        found.insert(0, markup.figure_image(part_figure(inventory), "The parts of the boundary"))
    return found


def _network(solution: Solution) -> list[str]:
    kinds = {"patches": "The patches", "error": "The estimated error"}
    return [
        markup.figure_image(figures.picture(solution, has_title=False, kind=kind), description)
        for kind, description in kinds.items()
        if kind != "error" or Probe(solution).has_errors
    ]
