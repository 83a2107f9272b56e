"""The page in a real browser, its formulas, and the tutorial in a real notebook kernel."""

import json
import math
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

import radialis
from radialis.output import mathml

BROWSER = next(filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome"))), None)
TITLE = '</title><script>document.title = "run"</script> & $x^$'
NAME = "<img src=x onerror=alert(1)>"
# The page allows no script, so a second one holds it in a frame and looks in.
INSPECTOR = """<!DOCTYPE html><meta charset="utf-8"><pre></pre><script>
function inspect(page) {
  const all = selector => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    titles: [page.title, page.querySelector("h1").textContent],
    rows: all("tr").map(row => [...row.cells].map(cell => cell.textContent)),
    widths: all("img").map(image => image.naturalWidth),
    links: all("[src], [href], script").map(own => (own.src || own.href || "script").slice(0, 11)),
    fractions: all("mfrac").map(own => [...own.children].map(part => part.getBoundingClientRect())),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}
</script><iframe src="page.html" width="420" onload="inspect(this.contentDocument)"></iframe>"""


def inspected(folder):
    (folder / "inspector.html").write_text(INSPECTOR)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        BROWSER,
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder / 'profile'}",
    ]
    run = subprocess.run([*command, (folder / "inspector.html").as_uri()], capture_output=True, check=True, timeout=120)
    return json.loads(unescape(re.search("<pre>(.*?)</pre>", run.stdout.decode())[1]))


@pytest.mark.skipif(not BROWSER, reason="needs Chromium, which .ci/run installs")
def test_the_page_in_a_browser(tmp_path):
    problem = radialis.Problem(
        title=TITLE,
        domain="interval(0, 1)",
        equations="diff(u, x, 2) = u/L^2",
        define={"L": 1},
        boundary={"left": "u = 1", "right": "dn(u) = 0"},
        report={NAME: "at(u, 1)"},
    )
    radialis.solve(problem).save(tmp_path / "page.html")
    seen = inspected(tmp_path)
    assert seen["titles"] == [TITLE, TITLE]
    _, value, error = next(row for row in seen["rows"] if row[0] == NAME)
    assert float(value) == pytest.approx(1 / math.cosh(1), rel=1e-6) and 0 < float(error) <= 1e-6
    assert ["in the domain", "∂2u∂x2=uL2"] in seen["rows"] and ["right", "1", "1", "dn(u) = 0"] in seen["rows"]
    assert len(seen["widths"]) == 4 and min(seen["widths"]) > 300 and set(seen["links"]) == {"data:image/"}
    assert len(seen["fractions"]) == 3 and all(above["bottom"] <= below["top"] for above, below in seen["fractions"])
    assert seen["overflow"] == 0


@pytest.mark.parametrize(
    ("formula", "reading"),
    [
        ("-div(k*grad(T)) = rho_0", "−∇⋅(k∇T)=ρ0"),
        ("a - (b - c) + -d", "a−(b−c)+(−d)"),
        ("-(a + b)*c", "−(a+b)c"),
        ("(-a)^2 - (a^b)^c", "(−a)2−(ab)c"),
        ("x - (-a*b)*c", "x−(−abc)"),
        ("2*3*x*2^n", "2×3x×2n"),
        ("grad(u)*k + dot(grad(u), u)", "(∇u)k+(∇u)⋅u"),
        ("cross(a, cross(b, c))", "a×(b×c)"),
        ("diff(u + v, x, 2, y)", "∂3(u+v)∂x2∂y"),
        ("1.25e-7*lambda + 2j", "1.25×10−7λ+2i"),
        ("where(x < 1 and not y >= 2, abs(u[0]), 0)", "where((x<1)∧¬(y≥2),|u[0]|,0)"),
        ("table('<k>.csv', T)", "table('<k>.csv',T)"),
        ("<b>", "<b>"),
    ],
)
def test_a_typeset_formula_keeps_its_meaning(formula, reading):
    assert "".join(ElementTree.fromstring(mathml.math(formula)).itertext()) == reading


def test_a_shape_names_its_parts_and_its_mistakes():
    assert {"hole", "left"} < set(
        radialis.Shape("box((0, 0), (2, 2)) - hole", shapes={"hole": "disk((1, 1), 0.5)"}).parts
    )
    with pytest.raises(radialis.ProblemError, match="unknown name 'q'"):
        radialis.Shape("disk((0, 0), 1)", parts={"arc": "q > 0"})


def test_the_tutorial_runs_and_shows_its_pictures(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "tutorial.ipynb", as_version=4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {
        cell.id: {kind: own for out in cell.outputs for kind, own in out.get("data", {}).items()} for cell in cells
    }
    assert not [
        out for cell in cells for out in cell.outputs if out.output_type == "error" or out.get("name") == "stderr"
    ]
    assert all("data:image/png" in shown[name]["text/html"] for name in ("shape", "problem", "solution", "film"))
    assert "<math" in shown["problem"]["text/html"] and "image/png" in shown["axes"]
    assert f"{2 * math.pi * 50 * 80 / math.acosh(2.2):.1f}"[:5] in shown["solution"]["text/html"]
    assert {own.name for own in tmp_path.iterdir()} == {"pipe.vtu", "pipe.csv"}
