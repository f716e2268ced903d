"""Curvature as a matrix S on the tangent plane: a step δ along a surface turns its outward normal by S δ."""

import math

from ..compiled.decorators import kernel
from ..compiled.formulas import formula
from .algebra import IDENTITY, ZERO, Mat3, Vec3, cross, dot, outer, perpendicular, square, transposed


@formula
def tangent_plane(normal: Vec3) -> Mat3:
    return IDENTITY - outer(normal, normal)


@formula
def trace(curvature: Mat3) -> float:
    return curvature.x.x + curvature.y.y + curvature.z.z


@kernel
def offset_curvature(curvature: Mat3, normal: Vec3, distance: float) -> Mat3:
    """(1 + d S)⁻¹ S: that of the surface a distance d farther out. It stays as it is where that would fold over."""
    gaussian = (trace(curvature) ** 2 - square(curvature.x) - square(curvature.y) - square(curvature.z)) / 2
    growth = 1 + distance * (trace(curvature) + distance * gaussian)
    return (curvature + tangent_plane(normal) * (distance * gaussian)) * (1 / growth) if growth > 0.5 else curvature


@kernel
def step_for_turn(curvature: Mat3, normal: Vec3, turn: Vec3, least: float, longest: float) -> tuple[Vec3, Vec3]:
    """Solves S δ = turn along each principal direction that curves by more than `least`, going no farther than
    `longest` in each. Also returns the two principal curvatures, the greater first.
    """
    u = perpendicular(normal)
    v = cross(normal, u)
    uu, uv, vv = dot(u, curvature @ u), dot(u, curvature @ v), dot(v, curvature @ v)
    half_difference = math.sqrt(((uu - vv) / 2) ** 2 + uv * uv)
    greater, lesser = (uu + vv) / 2 + half_difference, (uu + vv) / 2 - half_difference
    axis = u * (uu - lesser) + v * uv if uu >= vv else u * uv + v * (vv - lesser)
    axis, step = axis / math.sqrt(square(axis)) if square(axis) > 0 else u, ZERO
    for direction, bend in ((axis, greater), (cross(normal, axis), lesser)):
        if bend > least:
            step += direction * min(max(dot(turn, direction) / bend, -longest), longest)
    return step, Vec3(greater, lesser, 0.0)


@formula
def turned(curvature: Mat3, axes: Mat3) -> Mat3:
    return axes @ curvature @ transposed(axes)
