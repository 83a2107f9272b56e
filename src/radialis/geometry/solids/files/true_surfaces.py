"""The surface of a face of Open CASCADE, in arrays."""

import cmath
import math
from typing import Any

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Surface
from OCP.BRepTools import BRepTools
from OCP.Geom import Geom_RectangularTrimmedSurface
from OCP.GeomAbs import GeomAbs_C1, GeomAbs_SurfaceType
from OCP.GeomConvert import GeomConvert, GeomConvert_ApproxSurface

from radialis.geometry.solids.files.splines import Spline
from radialis.geometry.solids.surfaces import Surface
from radialis.geometry.solids.swept import Circle, Profile, Straight, revolved


def surface_of(face: Any) -> Surface | None:
    adaptor = BRepAdaptor_Surface(face)
    match adaptor.GetType():
        case GeomAbs_SurfaceType.GeomAbs_Plane:
            return None
        case GeomAbs_SurfaceType.GeomAbs_Cylinder:
            return _revolved(Straight(adaptor.Cylinder().Radius(), 1), adaptor.Cylinder())
        case GeomAbs_SurfaceType.GeomAbs_Sphere:
            return _revolved(Circle(0, adaptor.Sphere().Radius()), adaptor.Sphere())
        case GeomAbs_SurfaceType.GeomAbs_Cone:
            cone, middle = adaptor.Cone(), (adaptor.FirstVParameter() + adaptor.LastVParameter()) / 2
            start, normal = complex(cone.RefRadius()), cmath.rect(1, -cone.SemiAngle())
            if (start + 1j * normal * middle).real < 0:  # the face lies past the apex
                start, normal = -start, -normal.conjugate()
            return _revolved(Straight(start, normal), cone)
        case GeomAbs_SurfaceType.GeomAbs_Torus:
            torus, middle = adaptor.Torus(), (adaptor.FirstVParameter() + adaptor.LastVParameter()) / 2
            side = math.copysign(1, torus.MajorRadius() + torus.MinorRadius() * math.cos(middle) + 1e-7)
            return _revolved(Circle(side * torus.MajorRadius(), torus.MinorRadius()), torus)  # -1 on a spindle
    return _spline(face, adaptor.GetType() == GeomAbs_SurfaceType.GeomAbs_OffsetSurface)


def _revolved(profile: Profile, surface: Any) -> Surface:
    position = surface.Position()
    return revolved(profile, position.Location().Coord(), position.Direction().Coord())


def _spline(face: Any, is_offset: bool) -> Spline:
    surface = BRep_Tool.Surface_s(face)
    bounds, whole = np.reshape(BRepTools.UVBounds_s(face), (2, 2)), np.reshape(surface.Bounds(), (2, 2))
    for axis, is_periodic in enumerate([surface.IsUPeriodic(), surface.IsVPeriodic()]):
        if is_periodic:
            bounds[axis, 1] = min(bounds[axis, 1], bounds[axis, 0] + np.ptp(whole[axis]))
        else:
            bounds[axis] = np.clip(bounds[axis], *whole[axis])
    trimmed = Geom_RectangularTrimmedSurface(surface, *bounds.ravel())
    if is_offset:  # the one kind that is no NURBS
        spline = GeomConvert_ApproxSurface(trimmed, 1e-7, GeomAbs_C1, GeomAbs_C1, 9, 9, 400, 1).Surface()
    else:
        spline = GeomConvert.SurfaceToBSplineSurface_s(trimmed)
    spline.Segment(*spline.Bounds())  # clamps the knots, also periodic ones
    rows, columns = range(1, spline.NbUPoles() + 1), range(1, spline.NbVPoles() + 1)
    return Spline(
        (
            np.array(
                [spline.UKnot(k) for k in range(1, spline.NbUKnots() + 1) for _ in range(spline.UMultiplicity(k))]
            ),
            np.array(
                [spline.VKnot(k) for k in range(1, spline.NbVKnots() + 1) for _ in range(spline.VMultiplicity(k))]
            ),
        ),
        (spline.UDegree(), spline.VDegree()),
        np.array([[spline.Pole(i, j).Coord() for j in columns] for i in rows]),
        np.array([[spline.Weight(i, j) for j in columns] for i in rows]),
    )
