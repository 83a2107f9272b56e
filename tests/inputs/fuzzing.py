"""Random and damaged input for every reader. Each must give a result or a ProblemError.

uv run python tests/inputs/fuzzing.py COUNT [FIRST_SEED] [KIND ...]
"""

import json
import random
import re
import signal
import sys
import tempfile
import time
import tomllib
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import radialis
from radialis.language import functions
from radialis.language.primitives import TWO_ARGUMENTS
from radialis.language.tensors import ALGEBRA_OF_TWO

ROOT = Path(__file__).parents[2]
PROBLEMS = sorted([*(ROOT / "examples").glob("*.toml"), *(ROOT / "src/radialis/starters").glob("*.toml")])
PLANE_PROBLEMS = [path for path in PROBLEMS if path.stem not in ("cold-plate", "solid")]  # solids are slow to build
SAVED = sorted((ROOT / "tests/saving/samples").glob("*/*.npz"))

NUMBERS = ["0", "1", "2", "-1", "0.5", "3", "1e-9", "1e9", "1e-300", "1e300", "pi", "1j", "1/0", "9^9^9"]
SCRAPS = [*"()[]{},.=+-*/^&<>'\"#\\ \n\0²λ−“", "1e", "lambda", " and ", " not ", "\udcff", "1e999", "nan", "9" * 30]
ODD_VALUES = [None, True, -1, 0, 3, 10**9, 10**400, 0.5, 1e-320, np.nan, np.inf, "", "x", "u = 0", [], [[]], [1, 2]]
ODD_VALUES += [{}, {"a": {}}, {"u": 1}, ["left", "right"], "all"]
CALLS = sorted(functions.NAMES) + "diff delta at integral mean maximum argmin when time_integral eigenvalue".split()  # noqa: SIM905
HEIGHTS = ["sin(s)", "sin(s)", "abs(sin(s))", "sin(2*s)", "tan(s)", "sin(s)*where(s < 2, 1, 2)"]  # of a curve
FILES = {
    "k.csv": "Steel\nx (m),y,k\n0,0,1.5\n1,0,2\n0,1,2.5\n1,1,3\n0.5,0.4,2.2\n",
    "k1.csv": "T;k\n-1;1,5\n0,5;2\n1;2,25\n2;3\n",
    "part.wkt": "POLYGON ((0 0, 2 0, 2 1, 0 1, 0 0), (0.5 0.2, 1 0.2, 1 0.6, 0.5 0.2))",
    "part.geojson": '{"type": "Feature", "properties": {"name": "a"}, "geometry": {"type": "Polygon", '
    '"coordinates": [[[0, 0], [2, 0], [2, 1], [0, 0]]]}}',
    "part.svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><style>.a{fill:red}</style><g id="g" '
    'transform="rotate(10) scale(2 1)"><path class="a" d="M0 0H8V6A2 2 0 0 1 4 6C3 7 1 7 0 6z"/>'
    '<circle id="c" cx="2" cy="2" r="1"/></g><use href="#c" x="30"/><rect x="20" width="2" height="3" rx=".5"/></svg>',
    "part.dxf": "0 SECTION 2 ENTITIES 0 LINE 8 a 10 0 20 0 11 4 21 0 0 ARC 8 b 10 2 20 0 40 2 50 0 51 180 0 CIRCLE 8 c "
    "10 2 20 1 40 0.5 0 ENDSEC 0 EOF ".replace(" ", "\n"),
    "part.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\ng a\nf 1 3 2\nf 1/1 2/1 4/1\ng b\nf 2 3 4\nf -4 -1 -2\n",
    "part.stl": "solid a\n"
    + "".join(
        "facet normal 0 0 0\nouter loop\n"
        + "".join(f"vertex {int(k == '1')} {int(k == '2')} {int(k == '3')}\n" for k in corners)
        + "endloop\nendfacet\n"
        for corners in ("021", "013", "123", "032")
    )
    + "endsolid a\n",
}


def garbled(draws, text):
    for _ in range(draws.choice([1, 1, 2, 4])):
        start, other = (draws.randrange(len(text) + 1) for _ in range(2))
        end, new = start + draws.choice([0, 1, 1, 5, 30]), draws.choice(["", draws.choice(SCRAPS), text[other:][:20]])
        if draws.random() < 0.5 and (numbers := list(re.finditer(r"[\d.]+", text))):
            (start, end), new = draws.choice(numbers).span(), draws.choice(NUMBERS)
        text = text[:start] + new + text[end:]
    return text


def changed(draws, holder, values):
    """One entry, at any depth, is dropped or gets another value."""
    key = draws.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if isinstance(holder[key], dict | list) and holder[key] and draws.random() < 0.85:
        changed(draws, holder[key], values)
    elif draws.random() < 0.1:
        del holder[key]
    else:
        holder[key] = draws.choice(values)


def formula(draws, depth=3):
    def inner():
        return formula(draws, depth - 1)

    if not depth or draws.random() < 0.25:
        return draws.choice([*NUMBERS, *"xxxyyuuuvtk" * 2, "normal", "identity", "core"])
    if draws.random() < 0.5:
        name = draws.choice(CALLS)
        usual = 3 if name in ("where", "at") else 1 + (name in TWO_ARGUMENTS or name in ALGEBRA_OF_TWO)
        arguments = [inner() for _ in range(draws.choice([usual] * 9 + [1, 2, 3]))] + ["x"] * (name == "diff")
        option = [f"{draws.choice(['t', 'side', 'mode'])}={inner()}"] * (draws.random() < 0.05)
        return f"{name}({', '.join(arguments + option)})"
    forms = [f"({{}} {op} {{}})" for op in "+ + - * * / ^ < == and".split()] + ["-{}", "({}, {})", "{}[{}]"]  # noqa: SIM905
    return draws.choice([*forms, "table('k1.csv', {})", "table('k.csv', {}, {})"]).format(inner(), inner())


def shape(draws, dimension, depth=2):
    def number(usual):
        return draws.choice(NUMBERS) if draws.random() < 0.04 else f"{draws.choice(usual)}"

    def point(count=dimension, usual=(0, 0, 0.5, -1, 1e-11)):
        return f"({', '.join(number(usual) for _ in range(count))})"

    def inner(dimension=dimension):
        return shape(draws, dimension, depth - 1)

    size, high = number([0.5, 1, 1, 2]), point(usual=(1, 1, 2, 1 + 1e-11))
    forms = [lambda: f"box({point()}, {high})", lambda: f"ball({point()}, {size})"]
    if dimension == 2:
        forms += [
            lambda: f"ellipse({point()}, {high})",
            lambda: f"polygon([{', '.join(point(2, (0, 1, 2, 0.5)) for _ in range(draws.randrange(2, 6)))}])",
            lambda: f"curve((cos(s)*{size}, {draws.choice(HEIGHTS)}), s, 0, 2*pi)",
        ]
    if dimension == 3:
        forms += [lambda: f"cylinder({point()}, {high}, {size})", lambda: f"torus({point()}, 2, {size})"]
        forms += [lambda: f"extrude({inner(2)}, 0, {size})", lambda: f"revolve(translate({inner(2)}, (1, 0)))"]
    if depth > 0:
        forms += [lambda: f"({inner()} {draws.choice('+-&')} {inner()})"] * 5
        forms += [lambda: f"translate({inner()}, {point()})", lambda: f"rotate({inner()}, {number([1, 'pi/2', 1e-9])})"]
        forms += [lambda: f"repeat({inner()}, {point(usual=(1, 1, 2))}, {high})"]
    return draws.choice(forms)()


def read_formula(draws, folder):
    text = formula(draws, draws.choice([1, 2, 2, 3]))
    text = garbled(draws, text) if draws.random() < 0.2 else text
    keys = {
        "domain": "rectangle((0, 0), (1, 1))",
        "shapes": {"core": "rectangle((0.2, 0.2), (0.6, 0.6))"},
        "equations": "diff(u, t) = div(k*grad(u))",
        "time": [0, 1],
        "initial": {"u": 0},
        "define": {"k": 2, "v": "(x, 1)"},
        "boundary": {"rest": "u = 0"},
    }
    steady = {name: value for name, value in keys.items() if name not in ("time", "initial")}
    steady["equations"] = "laplace(u) = 1"
    choices = [
        keys | {"equations": f"diff(u, t) = laplace(u) + {text}"},
        keys | {"boundary": {"rest": f"u = {text}"}},
        keys | {"report": {"a": draws.choice([text, f"mean({text})"])}},
        keys | {"initial": {"u": text}},
        keys | {"regions": {"core": {"k": text}}},
        keys | {"interfaces": {"core": f"jump(u) = {text}"}},
        keys | {"parts": {"a": f"{text} < 0.5"}},
        keys | {"time": [0, text]},
        steady | {"constraints": f"mean(u) = {text}", "unknowns": {"t": 1}},
        steady | {"equations": f"laplace(u) = t*u*{text}", "eigen": {"value": "t"}},
        steady | {"domain": f"curve((cos(x), sin(x) + {text}), x, 0, 2*pi)"},
    ]
    yield (chosen := draws.choice(choices))
    radialis.Problem.from_keys(chosen, str(folder / "problem.toml"))


def read_shape(draws, folder, dimensions=(1, 2, 2, 2, 2, 2, 5)):
    text = shape(draws, draws.choice(dimensions))
    yield (text := garbled(draws, text) if draws.random() < 0.15 else text)
    radialis.Problem(domain=text, equations="laplace(u) = 1", boundary={"all": "u = 0"})


def read_solid(draws, folder):
    yield from read_shape(draws, folder, [3])


def read_problem_file(draws, folder):
    yield (text := garbled(draws, draws.choice(PLANE_PROBLEMS).read_text("utf-8")))
    (path := folder / "problem.toml").write_bytes(text.encode(errors="surrogateescape"))
    radialis.load_problem(path)


def read_keys(draws, folder):
    keys = tomllib.loads(draws.choice(PLANE_PROBLEMS).read_text("utf-8"))
    spare = ["time", "periodic", "constraints", "eigen", "coordinates", "regions", "initial", "data", "guess", "parts"]
    if draws.random() < 0.3:
        keys[draws.choice(spare)] = draws.choice(ODD_VALUES)
    else:
        changed(draws, keys, ODD_VALUES)
    yield keys
    radialis.Problem.from_keys(keys, str(folder / "problem.toml"))


def read_named_file(draws, folder):
    name = draws.choice(list(FILES))
    yield name, (text := garbled(draws, FILES[name]))
    (path := folder / f"garbled {name}").write_bytes(text.encode(errors="surrogateescape"))
    source = f"table('{path}', {'x, y' if name == 'k.csv' else 'x'})" if path.suffix == ".csv" else 1
    domain = "rectangle((0, 0), (1, 1))" if path.suffix == ".csv" else f"file('{path}')"
    radialis.Problem(domain=domain, equations=f"laplace(u) = {source}", boundary={"all": "u = 0"})


def read_saved(draws, folder):
    sample, path = draws.choice(SAVED), folder / "saved.npz"
    arrays = dict(np.load(sample))
    pools = [name for name in ("reals", "complexes", "integers", "bytes") if arrays[name].size]
    if (luck := draws.random()) < 0.6:
        index = json.loads(arrays["index"].tobytes())
        changed(draws, index["solutions"], ODD_VALUES)
        arrays["index"] = np.frombuffer(json.dumps(index).encode(), np.uint8)
    elif luck < 0.9:
        pool = arrays[draws.choice(pools)]
        odd = [np.nan, np.inf, 1e300, 1e-300, -1] if pool.dtype.kind in "fc" else [255]
        pool[draws.randrange(min(len(pool), draws.choice([100, 10**9])))] = draws.choice([0, 7, *odd])
    np.savez(path, **arrays)
    if luck >= 0.9:
        data = bytearray(sample.read_bytes())
        data[draws.randrange(len(data))] = draws.randrange(256)
        path.write_bytes(data)
    yield sample.name
    radialis.load_solution(path)


# Each yields its input, and then reads it.
KINDS = {
    reader.__name__.removeprefix("read_"): reader
    for reader in (read_formula, read_shape, read_solid, read_problem_file, read_keys, read_named_file, read_saved)
}


def prepare(folder):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for name in ("heat-sink.svg", "fin-readings.csv"):
        (folder / name).write_bytes((ROOT / "examples" / name).read_bytes())


def outcome(kind, seed, folder):
    """Either "read" or "refused". Any other error is passed on, with its input."""
    steps = KINDS[kind](random.Random(f"{kind} {seed}"), folder)
    given = next(steps)
    try:
        next(steps, None)
    except radialis.ProblemError:
        return "refused"
    except Exception as error:
        error.add_note(f"{kind}, seed {seed}: {given!a}")
        raise
    return "read"


def give_up(*_):
    raise RuntimeError("it takes too long")


def long_run(count, first, kinds):
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGPROF, give_up)
    places = set()
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name))
        for kind in kinds:
            tally, slowest = Counter(), (0.0, first)
            for seed in range(first, first + (count // 50 if kind == "solid" else count)):
                start = time.process_time()
                signal.setitimer(signal.ITIMER_PROF, 60 if kind == "solid" else 10)
                try:
                    tally[outcome(kind, seed, folder)] += 1
                except Exception as error:
                    tally["crashed"] += 1
                    own = [own for own in traceback.extract_tb(error.__traceback__) if "radialis" in own.filename]
                    if (place := f"{own[-1].filename}:{own[-1].lineno}" if own else "") not in places:
                        places.add(place)
                        print(place, *traceback.format_exception_only(error), flush=True)
                slowest = max(slowest, (time.process_time() - start, seed))
            print(f"{kind}: {dict(tally)}; seed {slowest[1]} took longest, {slowest[0]:.1f} s", flush=True)
    return bool(places)


if __name__ == "__main__":
    sys.exit(long_run(int(sys.argv[1]), int((sys.argv[2:] or [0])[0]), sys.argv[3:] or KINDS))
