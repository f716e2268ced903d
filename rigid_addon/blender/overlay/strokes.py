"""Figures made of straight segments. Each is an array (2n, 3), in which consecutive pairs of points are joined."""

from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix

Colour = tuple[float, float, float, float]
AXIS_COLOURS: tuple[Colour, ...] = ((1, 0.2, 0.3, 1), (0.5, 0.85, 0, 1), (0.15, 0.55, 1, 1))


class Stroke(NamedTuple):
    meaning: str
    colour: Colour
    points: np.ndarray
    to_world: Matrix = Matrix.Identity(4)
    width: float = 2.0  # pixels
    shows_through: bool = True


def path(*points: Any) -> np.ndarray:
    return np.repeat(np.array(points, float), 2, axis=0)[1:-1]


def across(axis: np.ndarray) -> np.ndarray:
    """Two unit vectors that make a right-handed frame with the axis: y and z for x, z and x for y, x and y for z."""
    first = np.cross(np.roll(np.eye(3)[np.abs(axis).argmax()], -1), axis)
    second = np.cross(axis, first)
    return np.array([first / np.linalg.norm(first), second / np.linalg.norm(second)])


def arrowhead(tip: np.ndarray, heading: np.ndarray, size: float) -> np.ndarray:
    back = tip - size * heading / np.linalg.norm(heading)
    return np.vstack([path(back - side, tip, back + side) for side in 0.35 * size * across(heading)])


def arrow(tail: np.ndarray, vector: np.ndarray, head_size: float) -> np.ndarray:
    head = arrowhead(tail + vector, vector, min(head_size, float(np.linalg.norm(vector)) / 2))
    return np.vstack([path(tail, tail + vector), head])


def arc(axis: np.ndarray, radius: float, start: float = 0.0, end: float = 2 * np.pi) -> np.ndarray:
    """Anticlockwise about the axis. Past a full turn it winds outwards, so that the turns can be counted."""
    turns = (end - start) / (2 * np.pi)
    angles = np.linspace(start, end, min(int(48 * turns) + 2, 2000))
    radii = radius * np.linspace(1, 1.5 if turns > 1 else 1, len(angles))
    return path(*np.column_stack((radii * np.cos(angles), radii * np.sin(angles))) @ across(axis))
