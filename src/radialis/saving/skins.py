"""The surface of a STEP solid as a record, so that it needs no reader, and keeps its triangles and its faces' names."""

from typing import Any

from radialis.geometry.solids.files.limits import check_count
from radialis.geometry.solids.files.splines import Spline
from radialis.geometry.solids.surfaces import Skin
from radialis.geometry.solids.swept import Circle, Straight, Swept
from radialis.saving.archive import Record, require


def skin_record(skin: Skin) -> Record:
    faces = [{"names": names, **_surface_record(own)} for names, own in zip(skin.names, skin.surfaces, strict=True)]
    return {"vertices": skin.vertices, "triangles": skin.triangles, "owners": skin.face_numbers, "faces": faces} | {
        "precision": skin.precision
    }


def skin_from(record: Record) -> Skin:
    check_count(len(record["faces"]), "faces")
    surfaces, names = [_surface_from(own) for own in record["faces"]], [own["names"] for own in record["faces"]]
    return Skin(record["vertices"], record["triangles"], record["owners"], surfaces, names, record["precision"])


def _surface_record(own: Any) -> Record:
    match own:
        case None:
            return {"kind": "flat"}
        case Spline():
            return {"kind": "nurbs", "knots": own.knots, "degrees": own.degrees, "poles": own.poles} | {
                "weights": own.weights
            }
        case Swept(Straight(point, normal), True, origin, axes, 1.0):
            return {"kind": "revolved line", "origin": origin, "axes": axes, "point": point, "normal": normal}
        case Swept(Circle(centre, radius), True, origin, axes, 1.0):
            return {"kind": "revolved circle", "origin": origin, "axes": axes, "centre": centre, "radius": radius}
    raise TypeError(f"the saved format has no kind for {type(own).__name__}")


def _surface_from(own: Record) -> Any:
    match own["kind"]:
        case "nurbs":
            return Spline(tuple(own["knots"]), tuple(own["degrees"]), own["poles"], own["weights"])
        case "revolved line":
            return Swept(Straight(own["point"], own["normal"]), True, own["origin"], own["axes"])
        case "revolved circle":
            return Swept(Circle(own["centre"], own["radius"]), True, own["origin"], own["axes"])
    require(own["kind"] == "flat")
    return None
