"""Problems and files of any size, drawn at random. Each problem is the keys of its file."""

import json
import math
from pathlib import Path

import numpy as np

SQUARE = "rectangle((0, 0), (1, 1))"
HELD = {"all": "u = 0"}


def near(random, value):
    return round(value * random.uniform(0.9, 1.1), 6)


def hole_centres(random, count):
    """On a shaken grid in the unit square. Also returns a radius at which they keep apart."""
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    places = np.column_stack(np.divmod(np.arange(count), rows)) + random.uniform(0.4, 0.6, (count, 2))
    return (places / (columns, rows)).round(6).tolist(), round(0.25 / columns, 6)


def wavy_outline(random, count):
    angles = np.linspace(0, math.tau, count, endpoint=False)
    radii = 1 + sum(near(random, 0.2 / k) * np.cos(k * angles + random.uniform(0, 6)) for k in (2, 3, 5))
    return (radii * [np.cos(angles), np.sin(angles)]).T.tolist()


def samples(random, count, noise=0.0):
    """Points of the unit square, and a smooth function's values there."""
    (a, b), points = random.uniform(0.3, 0.7, 2), random.uniform(0, 1, (count, 2))
    x, y = points.T
    return points, np.exp(-12 * ((x - a) ** 2 + (y - b) ** 2)) + np.sin(3 * x * y) + noise * random.normal(size=count)


def write_table(name, header, *columns):
    np.savetxt(name, np.column_stack(columns), "%.17g", ",", header=header, comments="")


def torsion(domain, **keys):
    return {"domain": domain, "equations": "-laplace(u) = 1", "boundary": HELD, **keys}


def rod(random, waves):
    equation = f"-div((2 + sin({near(random, 6 * waves)}*x))*grad(u)) + u = 1"
    return {"domain": "interval(0, 1)", "equations": equation, "boundary": HELD, "tol": 1e-8}


def perforated(random, holes):
    centres, radius = hole_centres(random, holes)
    disks = [f"disk(({x}, {y}), {radius})" for x, y in centres]
    rows = [" + ".join(disks[start : start + 32]) for start in range(0, holes, 32)]
    return {
        "domain": f"{SQUARE} - holes",
        "shapes": {"holes": " + ".join(f"({row})" for row in rows)},
        "equations": "laplace(u) = 0",
        "boundary": {"left": "u = 0", "right": "u = 1", "rest": "dn(u) = 0"},
        "report": {"flow": "integral(dn(u), right)"},
        "tol": 1e-4,
    }


def polygon(random, vertices):
    return torsion(f"file({wkt(random, vertices)!r})", tol=1e-4)


def notched(random, _=None):
    return torsion(f"{SQUARE} - rectangle(({near(random, 0.5)}, {near(random, 0.5)}), (2, 2))", tol=1e-8)


def front(random, steepness):
    """A steep curved front, which takes many patches."""
    return {
        "domain": SQUARE,
        "define": {"f": f"atan({steepness}*(sqrt((x + 0.1)^2 + (y + 0.1)^2) - {near(random, 0.7)}))"},
        "equations": "laplace(u) = laplace(f)",
        "boundary": {"all": "u = f"},
    }


def elastic(random, holes):
    return perforated(random, holes) | {
        "fields": {"u": "vector"},
        "define": {"stress": "sym(grad(u)) + 0.43*div(u)*identity", "traction": "dot(stress, normal)"},
        "equations": "div(stress) = 0",
        "boundary": {"left": "u = 0", "right": "traction = (1, 0)", "rest": "traction = 0"},
        "report": {"stretch": "mean(u[0], right)"},
    }


def cavity(random, reynolds):
    return {
        "domain": SQUARE,
        "fields": {"u": "vector", "p": "scalar"},
        "equations": [f"dot(grad(u), u) + grad(p) = laplace(u)/{near(random, reynolds)}", "div(u) = 0"],
        "constraints": ["mean(p) = 0"],
        "boundary": {"top": "u = (16*x^2*(1 - x)^2, 0)", "rest": "u = 0"},
        "tol": 1e-3,
    }


def plate(random, holes):
    boundary = {"all": ["u = 0", "dn(u) = 0"]}
    return perforated(random, holes) | {"equations": "laplace(laplace(u)) = 1", "boundary": boundary, "report": {}}


def sound(random, wavenumber):
    k = near(random, wavenumber)
    return {
        "domain": "disk((0, 0), 1) - ball",
        "shapes": {"ball": f"disk(({near(random, 0.2)}, 0), 0.3)"},
        "equations": f"laplace(u) + {k}^2*u = 0",
        "boundary": {"ball": f"u = exp(1j*{k}*x)", "rest": f"dn(u) = 1j*{k}*u"},
    }


def membrane(random, end):
    initial = {"u": f"{near(random, 1)}*sin(pi*x)*sin(pi*y)", "diff(u, t)": 0}
    return torsion(SQUARE, equations="diff(u, t, 2) = laplace(u)", initial=initial, time=[0, end], tol=1e-5)


def heated(random, end):
    return {
        "domain": "interval(0, 1)",
        "equations": "diff(u, t) = laplace(u) - u^3",
        "boundary": {"all": f"u = {near(random, 1)}*sin(2*pi*t)^3"},
        "initial": {"u": 0},
        "time": [0, end],
        "tol": 1e-5,
    }


def drum(random, modes):
    eigen = {"value": "k", "count": modes}
    return torsion(f"ellipse((0, 0), (1, {near(random, 0.7)}))", equations="-laplace(u) = k*u", eigen=eigen)


def readings(random, rows):
    x, y = random.uniform(0, 1, (2, rows))
    write_table("readings.csv", "x,y,u", x, y, np.cosh(2 * x) / np.cosh(2) + 0.01 * random.normal(size=rows))
    return {
        "domain": SQUARE,
        "equations": "laplace(u) = c*u",
        "boundary": {"right": "u = wall", "rest": "dn(u) = 0"},
        "unknowns": {"c": 1, "wall": 2},
        "data": {"file": "readings.csv"},
    }


def tabulated(random, rows):
    x = np.linspace(0, 1, rows)
    write_table("curve.csv", "s,k", x, 1 + near(random, 1) * x**2)
    return torsion("disk((0, 0), 1)", equations="-div(table('curve.csv', u)*grad(u)) = 1", boundary={"all": "u = 0.3"})


def drilled(random, holes):
    centres, radius = hole_centres(random, holes)
    bores = " - ".join(f"cylinder(({x}, {y}, -1), ({x}, {y}, 1), {radius})" for x, y in centres)
    keys = {"domain": f"box((0, 0, 0), (1, 1, 0.3)) - {bores}", "shapes": {}, "tol": 3e-3}
    return perforated(random, holes) | keys | {"equations": "-laplace(u) = 10*z"}


def notched_cube(random, digits):
    """Three inward edges meet at a corner."""
    corner = tuple(near(random, 1) for _ in range(3))
    return torsion(f"box((0, 0, 0), (2, 2, 2)) - box({corner}, (3, 3, 3))", tol=10.0**-digits)


def pebble(random, triangles):
    return torsion(f"file({stl(random, triangles)!r})", tol=1e-2)


def hypercube(random, dimension):
    equation = f"-laplace(u) + u = cos(pi*x1)*cos(pi*x2) + {near(random, 1)}*cos(pi*x{dimension})"
    return {"domain": f"box({(0,) * dimension}, {(1,) * dimension})", "equations": equation} | {
        "boundary": {"all": "dn(u) = 0"}
    }


def cooled(random, _=None):
    return {
        "domain": "rectangle((0, 0), (0.6, 1))",
        "fields": {"T": "scalar"},
        "define": {"h": near(random, 750)},
        "equations": "div(52*grad(T)) = 0",
        "boundary": {"bottom": "T = 100", "left": "dn(T) = 0", "right, top": "-52*dn(T) = h*T"},
        "report": {"T_edge": "at(T, 0.6, 0.2)"},
        "tol": 1e-8,
    }


# Each of the rest writes a file and returns its name.


def wkt(random, vertices):
    ring = wavy_outline(random, vertices)
    Path("part.wkt").write_text(f"POLYGON (({', '.join(f'{x} {y}' for x, y in [*ring, ring[0]])}))")
    return "part.wkt"


def geojson(random, vertices):
    ring = wavy_outline(random, vertices)
    Path("part.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [[*ring, ring[0]]]}))
    return "part.geojson"


def svg(random, holes):
    centres, radius = hole_centres(random, holes)
    circles = "".join(f'<circle cx="{x}" cy="{y}" r="{radius}"/>' for x, y in centres)
    Path("part.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0H1V1H0z"/>{circles}</svg>')
    return "part.svg"


def dxf(random, holes):
    import ezdxf

    (centres, radius), drawing = hole_centres(random, holes), ezdxf.new()
    drawing.modelspace().add_lwpolyline([(0, 0), (1, 0), (1, 1), (0, 1)], close=True)
    for centre in centres:
        drawing.modelspace().add_circle(centre, radius)
    drawing.saveas("part.dxf")
    return "part.dxf"


def stl(random, triangles, name="part.stl"):
    """An ellipsoid."""
    import manifold3d
    import meshio

    ball = manifold3d.Manifold.sphere(1, 4 * round(math.sqrt(triangles / 8)))
    mesh = ball.scale((1, near(random, 0.8), near(random, 0.6))).to_mesh64()
    options = {"binary": True} if name.endswith(".stl") else {}
    meshio.write_points_cells(name, mesh.vert_properties, {"triangle": mesh.tri_verts.astype(int)}, **options)
    return name


def obj(random, triangles):
    return stl(random, triangles, "part.obj")


def step(random, holes):
    """A stepped block with holes through it."""
    from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCylinder
    from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
    from OCP.STEPControl import STEPControl_AsIs, STEPControl_Writer

    (centres, radius), writer = hole_centres(random, holes), STEPControl_Writer()
    tools = [BRepPrimAPI_MakeCylinder(gp_Ax2(gp_Pnt(x, y, -1), gp_Dir(0, 0, 1)), radius, 3) for x, y in centres]
    part = BRepPrimAPI_MakeBox(1.5, 1, 0.4).Shape()
    for tool in [*tools, BRepPrimAPI_MakeBox(gp_Pnt(near(random, 1.15), -1, near(random, 0.2)), 3, 3, 3)]:
        part = BRepAlgoAPI_Cut(part, tool.Shape()).Shape()
    writer.Transfer(part, STEPControl_AsIs)
    writer.Write("part.step")
    return "part.step"
