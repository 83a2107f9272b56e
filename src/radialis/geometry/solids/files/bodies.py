"""The solids of a STEP file as one body of Open CASCADE."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from OCP.Bnd import Bnd_Box
from OCP.BRepAlgoAPI import BRepAlgoAPI_Fuse
from OCP.BRepBndLib import BRepBndLib
from OCP.collections import IndexedMap_TopoDS_Shape_TopTools_ShapeMapHasher as ShapeMap
from OCP.collections import List_TopoDS_Shape as ShapeList
from OCP.IFSelect import IFSelect_RetDone
from OCP.Message import Message
from OCP.STEPControl import STEPControl_Reader
from OCP.StepShape import StepShape_Face
from OCP.TopAbs import TopAbs_FACE, TopAbs_SOLID
from OCP.TopExp import TopExp
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS

from radialis.errors import ProblemError, printable
from radialis.geometry.drawings.contours import Title
from radialis.geometry.solids.files.limits import check_count

_TOUCHING = 1e-6  # of the size: solids that are nearer are one
_NAMED_FACE = re.compile(rb"FACE\s*\(\s*'(?!\s*'|NONE')")


@contextmanager
def quietly() -> Iterator[None]:
    """Open CASCADE prints nothing, and its exceptions, which share no base class in Python, become ProblemError."""
    messenger = Message.DefaultMessenger_s()
    printers = list(messenger.Printers())
    messenger.ChangePrinters().Clear()
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith("OCP"):
            raise
        raise ProblemError(f"its geometry is damaged: {printable(str(error)) or type(error).__name__}") from None
    finally:
        for printer in printers:
            messenger.AddPrinter(printer)


def read_body(data: bytes, promised: int) -> tuple[Any, list[Any], list[set[Title]]]:
    """In millimetres: the body, its faces, and their titles. The file defines at least `promised` solids."""
    reader = STEPControl_Reader()
    if reader.ReadStream("", io.BytesIO(data)) != IFSelect_RetDone:
        raise ProblemError("it is damaged: its text breaks the rules of STEP")
    _check_syntax(reader)
    reader.SetSystemLengthUnit(1.0)
    reader.TransferRoots()
    solids = _parts(reader.OneShape(), TopAbs_SOLID)
    if not promised and not solids:
        raise ProblemError("it holds no solid; if it has surfaces or curves, export them as a closed solid")
    if len(solids) < promised:
        raise ProblemError(f"it is damaged: of its {promised} solids, {promised - len(solids)} cannot be built")
    faces = [face for solid in solids for face in _parts(solid, TopAbs_FACE)]
    check_count(len(faces), "faces")
    has_names = _NAMED_FACE.search(data)  # looking one up goes through all the entities
    titles = [_titles(reader, face) if has_names else set() for face in faces]
    body, faces, titles = (solids[0], faces, titles) if len(solids) == 1 else _united(solids, faces, titles)
    return body, [TopoDS.Face(face) for face in faces], titles


def _check_syntax(reader: Any) -> None:
    """The reader skips what it cannot parse."""
    check = reader.Model().GlobalCheck(True)
    for message in (check.CFail(k + 1) for k in range(check.NbFails())):
        if not message.startswith("Unresolved Reference"):
            raise ProblemError(f"it is damaged: {printable(message)}")


def _map(shape: Any, kind: Any) -> Any:
    found = ShapeMap()
    TopExp.MapShapes_s(shape, kind, found)
    return found


def _parts(shape: Any, kind: Any) -> list[Any]:
    found = _map(shape, kind)
    return [found.FindKey(k + 1) for k in range(found.Extent())]


def _titles(reader: Any, face: Any) -> set[Title]:
    entity = reader.WS().TransferReader().EntityFromShapeResult(face.Located(TopLoc_Location()), 1)
    name = entity.Name() if isinstance(entity, StepShape_Face) else None
    text = "" if name is None else name.ToCString().strip()
    return set() if text in ("", "NONE") else {Title("face", text)}


def _united(solids: list[Any], faces: list[Any], titles: list[set[Title]]) -> tuple[Any, list[Any], list[set[Title]]]:
    first, others, fuse, bounds = ShapeList(), ShapeList(), BRepAlgoAPI_Fuse(), Bnd_Box()
    for k, solid in enumerate(solids):
        (others if k else first).Append(solid)
        BRepBndLib.Add_s(solid, bounds)
    fuse.SetFuzzyValue(_TOUCHING * bounds.SquareExtent() ** 0.5)
    fuse.SetArguments(first)
    fuse.SetTools(others)
    fuse.Build()
    if not fuse.IsDone():
        raise ProblemError("its solids cannot be united; unite them before the export")
    kept = _map(fuse.Shape(), TopAbs_FACE)
    inherited: list[set[Title]] = [set() for _ in range(kept.Extent() + 1)]  # the first is for faces that are gone
    for face, own in zip(faces, titles, strict=True):
        for piece in [face, *fuse.Modified(face)] if own else []:
            inherited[kept.FindIndex(piece)] |= own
    return fuse.Shape(), _parts(fuse.Shape(), TopAbs_FACE), inherited[1:]
