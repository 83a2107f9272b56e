"""Past a limit the refusal is quick and names it. One process, with little memory and time, reads every case."""

import json
import subprocess
import sys
import zipfile

import pytest
import tomli_w

import radialis

ROD = {"domain": "interval(0, 1)", "equations": "laplace(u) = 1", "boundary": {"all": "u = 0"}}
IN_TIME = ROD | {"equations": "diff(u, t) = laplace(u)", "time": [0, 1], "initial": {"u": 0}}
DISK = "disk((0, 0), 1)"
CAPPED = """
import json, resource, sys, psutil
from radialis import ProblemError, load_problem, load_solution

resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 700_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        load_solution(path) if path.endswith(".npz") else load_problem(path)
        print(json.dumps("it is read"))
    except ProblemError as error:
        print(json.dumps(str(error)))
"""


def chain(rule, first, count=60):
    """Names a0, a1 and so on, each of which has the one before in place of the rule's @."""
    return {"a0": first} | {f"a{k + 1}": rule.replace("@", f"a{k}") for k in range(count)}


def source(text):
    return ROD | {"equations": f"laplace(u) = {text}"}


PROBLEMS = {
    "a long file": (ROD | {"title": "a" * 5_000_000}, "5,000,000 bytes"),
    "a long table": (source("table('long.csv', x)"), "200,000,000 bytes"),
    "a long drawing": (ROD | {"domain": "file('long.dxf')"}, "50,000,000 bytes"),
    "a long formula": (source("x+" * 500_000 + "x"), "1,000,000 characters"),
    "a long sum": (source("x+" * 50_000 + "x"), "2,500 terms"),
    "a long number": (source("9" * 5000), "1e308"),
    "a long name": (source("a" * 900_000), "a...'"),
    "a long run of points": (source("1." * 400_000), "cannot be read"),
    "deep brackets": (source("(" * 300 + "x" + ")" * 300), "200 deep"),
    "deep definitions": (ROD | {"define": chain("@ + 1", 0, 2000), "domain": "interval(0, a2000)"}, "100 levels"),
    "a tower": (source("9**9**9"), "1e308"),
    "a negative tower": (source("(-9)^9^9"), "1e308"),
    "squares": (ROD | {"define": chain("@*@", 10)}, "1e308"),
    "doubling sums": (source("a60") | {"define": chain("sin(@) + cos(@)", "x")}, "it is read"),
    "doubling derivatives": (ROD | {"define": chain("diff(exp(@), x, 12)", "sin(x)")}, "50,000 operations"),
    "doubling vectors": (ROD | {"define": chain("(@, @)", "x")}, "100,000 components"),
    "doubling measures": (
        IN_TIME | {"define": chain("mean(@*x) + integral(@*u)", "u", 30), "report": {"a": "diff(a30, t)"}},
        "it is read",
    ),
    "points within points": (IN_TIME | {"report": {"a": "at(u, 0*" * 40 + "1" + ", 0)" * 40}}, "it is read"),
    "doubling shapes": (ROD | {"shapes": chain("@ + translate(@, (3, 0))", DISK)}, "50,000 basic shapes"),
    "a circle of definitions": (ROD | {"define": chain("@ + 1", "a2", 2)}, "circle: a0 -> a2 -> a1 -> a0"),
    "a circle of shapes": (ROD | {"shapes": chain("@", "a2", 2)}, "circle: a0 -> a2 -> a1 -> a0"),
    "many copies": (ROD | {"domain": f"repeat({DISK}, (1e9, 1e9), (3, 3))"}, "10,000 copies"),
    "copies of copies": (
        ROD | {"domain": f"repeat(repeat({DISK}, (9, 9), (3, 3)), (99, 99), (30, 30))"},
        "50,000 edges",
    ),
    "copies that all overlap": (ROD | {"domain": f"repeat({DISK}, (100, 100), (1e-3, 1e-3))"}, "40,000"),
    "many balls": (ROD | {"domain": "repeat(ball((0, 0, 0), 1), (20, 20, 20), (3, 3, 3))"}, "300,000 facets"),
}
ARCHIVES = {
    "a large archive": (("reals.npy", 2_100_000_000), "limit is 2,000,000,000"),
    "a large index": (("index.npy", 110_000_000), "limit is 100,000,000"),
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("needs Linux's caps on a process")
    folder, paths = tmp_path_factory.mktemp("limits"), {}
    for name in ("long.csv", "long.dxf"):
        with open(folder / name, "wb") as file:
            file.truncate(2_000_000_000)  # a hole, which takes no room on the disk
    for name, (keys, _) in PROBLEMS.items():
        paths[name] = folder / f"{name}.toml"
        paths[name].write_text(tomli_w.dumps(keys))
    for name, ((member, size), _) in ARCHIVES.items():
        paths[name] = folder / f"{name}.npz"
        with zipfile.ZipFile(paths[name], "w") as archive:
            archive.writestr("radialis_format.npy", b"")
            archive.writestr(member, b"")
            archive.getinfo(member).file_size = size
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths.values()], capture_output=True, text=True)
    return dict.fromkeys(paths, f"status {run.returncode}: {run.stderr}") | dict(
        zip(paths, map(json.loads, run.stdout.splitlines()), strict=False)
    )


@pytest.mark.parametrize("name", PROBLEMS | ARCHIVES)
def test_a_case_ends_within_the_caps(name, messages):
    assert (PROBLEMS | ARCHIVES)[name][1] in messages[name] and len(messages[name]) < 1000


def test_the_limits_leave_room_for_large_statements():
    series = " + ".join(f"sin({k}*x)/{k}" for k in range(1, 2001))
    nested = "x*(1 + " * 150 + "x" + ")" * 150
    definitions = dict(reversed(chain("@ + 1", 1, 100).items())) | {"series": series, "nested": nested}
    problem = radialis.Problem(**source("series + nested") | {"define": definitions, "domain": "interval(0, a100)"})
    assert problem.domain.pieces[0].high == (101,)
