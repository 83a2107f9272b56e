"""Drawing points onto a face or into a body, by the true surfaces. Points have shape (3, point)."""

from typing import Any

import numpy as np

from radialis.arrays import Array
from radialis.geometry.faces import Seam
from radialis.geometry.solids.faceted import Faceted
from radialis.geometry.solids.solid import Solid
from radialis.geometry.solids.tools import least, norm


def nearest_on(face: Faceted, points: Array) -> tuple[Array, Array]:
    """Points of the face at or about the nearest to these, and its normals there. NaN where none was found."""
    hull, own = face.hull, points.T
    corners, slack = hull.triangles.corners.reshape(-1, 3), hull.facets.slack
    centre, radius = own.mean(axis=0), norm(np.ptp(own, axis=0)) / 2
    gap = norm(hull.triangles.near(centre[None], norm(corners - centre).min() + slack)[2] - centre).min()
    i, j, feet = hull.triangles.near(own, gap + 2 * radius + slack)
    nearest = least(i, norm(feet - own[i]))
    feet, owners = feet[nearest], hull.triangles.owners[j[nearest]]
    found, normals = hull.project(owners, feet)
    if not face.sag:
        return found.T, normals.T
    # The best is straight onto the surface, or else onto a curved edge, a straight edge or a corner.
    straight = hull.project(owners, own)[0]
    beside = feet + (straight - feet) * np.minimum(1, 2 * face.sag / (norm(straight - feet) + 1e-300))[:, None]
    on_edges = found.copy()
    if len(hull.facets.curved_edges):
        near, _, _, places = hull.past_edges(beside, 3 * face.sag, is_exact=True)
        on_edges[near] = places
    corner = hull.facets.aims[norm(hull.facets.aims - centre).argmin()]
    options = np.stack([straight, on_edges, found, corner + 0 * own])
    distinct, numbers = np.unique(options.reshape(-1, 3), axis=0, return_inverse=True)
    normals = face.normals_at(distinct.T, slack).T[numbers].reshape(options.shape)
    best = np.where(np.isnan(normals[..., 0]), np.inf, norm(options - own)).argmin(axis=0), np.arange(len(own))
    return (options[best] + 0 * normals[best]).T, normals[best].T


def nearest_in(body: Solid, points: Array) -> Array:
    """Those inside stay, and the others go to the nearest wall. NaN where there is none near."""
    outside = np.flatnonzero(~body.contains(points, 0.0))
    found, distances = points.copy(), np.full(len(outside), np.inf)
    found[:, outside] = np.nan
    own, low, high = points[:, outside], points.min(axis=1), points.max(axis=1)
    walls: list[Any] = [face for face in body.faces if not isinstance(face.label, Seam)] if len(outside) else []
    for face in (f for f in walls if (np.maximum(low, f.low) <= np.minimum(high, f.high) + 2 * f.sag).all()):
        feet = nearest_on(face, own)[0] if isinstance(face, Faceted) else np.clip(own.T, face.low, face.high).T
        is_nearer = (gaps := norm((feet - own).T)) < distances
        found[:, outside[is_nearer]], distances[is_nearer] = feet[:, is_nearer], gaps[is_nearer]
    return found
