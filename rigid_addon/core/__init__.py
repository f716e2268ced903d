"""Koma's simulator, in SI units. It needs numpy and numba, and never Blender."""

from .animation import Keyed, Track
from .body import Body
from .field import Field
from .joint import Axis, Joint
from .limits import DEFAULT_STEP_SIZE
from .motion import Motion, Settled
from .shape import Shape
from .world import World

__all__ = [
    "DEFAULT_STEP_SIZE",
    "Axis",
    "Body",
    "Field",
    "Joint",
    "Keyed",
    "Motion",
    "Settled",
    "Shape",
    "Track",
    "World",
]
