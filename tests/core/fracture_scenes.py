"""Scenes and measures for the tests of fracture. The body that breaks comes first, and its striker second."""

import numpy as np
from core_scenes import ball, box, floor, matrix
from manifold3d import Manifold, Mesh64

from rigid_addon.core import Body, Fracture

STEEL = 7850.0


def shot(speed, x=0.0, z=1.0, y=-0.3, **settings):
    """A steel ball 20 cm across."""
    return Body(ball(0.1), (x, y, z), linear_velocity=(0, speed, 0), density=STEEL, **settings)


def wall(fracture=None, passive=True, **settings):
    """It stands on z = 0."""
    return Body(box(3, 0.1, 2), (0, 0, 1), passive=passive, fracture=fracture or Fracture("STONE"), **settings)


def pane(**settings):
    return Body(box(1.2, 0.006, 1.2), (0, 0, 1), passive=True, fracture=Fracture("GLASS"), **settings)


def window_frame():
    rails = [Body(box(1.3, 0.06, 0.05), (0, 0, 1 + side), passive=True) for side in (-0.625, 0.625)]
    return rails + [Body(box(0.05, 0.06, 1.2), (side, 0, 1), passive=True) for side in (-0.625, 0.625)]


def ground():
    return floor(200.0)


def solid_of(piece):
    return Manifold(Mesh64(np.array(piece.vertices), piece.triangles.astype(np.uint64)))


def volume(piece):
    a, b, c = piece.vertices[piece.triangles.T]
    return np.vdot(a, np.cross(b, c)) / 6


def left(motion, frame=-1):
    """The pieces that are there at a frame."""
    is_present = motion.present[frame]
    return [piece for piece in motion.pieces if is_present[piece.body]]


def standing(motion):
    return [piece for piece in left(motion) if motion.masses[piece.body] == 0]


def in_world(motion, piece, frame=-1):
    return piece.vertices @ matrix(motion.rotations[frame, piece.body]).T + motion.positions[frame, piece.body]


def crack_area(pieces):
    """Each crack has two faces."""
    faces = np.concatenate([piece.vertices[piece.triangles[piece.sources == -1]] for piece in pieces])
    return np.linalg.norm(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]), axis=1).sum() / 4
