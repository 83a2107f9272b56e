"""Draw the manual's pictures, but for that of `radialis reproduce --plot`."""

import io
import re
import tomllib
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import radialis

DOCS = Path(__file__).parent
IMAGES = DOCS / "images"


def shrink(source, name):
    """A palette makes the file about a third as large."""
    Image.open(source).convert("RGB").quantize(256, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)


def draw(problem, name):
    solution = radialis.solve(problem)
    solution.save(IMAGES / name)
    shrink(IMAGES / name, name)
    return solution


def draw_network(solution, name):
    figure = Figure(figsize=(10, 3.5), layout="compressed")
    for ax, kind in zip(figure.subplots(1, 2), ("patches", "error"), strict=True):
        solution.plot(ax=ax, kind=kind)
    figure.savefig(picture := io.BytesIO(), dpi=130, bbox_inches="tight")
    shrink(picture, name)


if __name__ == "__main__":
    for path in sorted((DOCS.parent / "examples").glob("*.toml")):
        solution = draw(radialis.load_problem(path), f"{path.stem}.png")
        if path.stem == "bracket":
            draw_network(solution, "bracket-network.png")
    floor = re.search("```toml\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.DOTALL)[1]
    draw(radialis.Problem(**tomllib.loads(floor)), "floor.png")
