"""Koma's simulator, in SI units. It needs numpy and numba, and never Blender."""

from .animation import Keyed, Track
from .batch import run_batch
from .body import Body
from .crowd import Crowd
from .field import Field
from .fracture import Fracture
from .joint import Axis, Joint
from .kernels import compile_kernels
from .limits import DEFAULT_STEP_SIZE
from .math import quaternions as quaternions  # examples/dice_batch.py has shown scripts the way to it
from .motion import Motion, Past
from .piece import Piece
from .pour import Pour
from .recording import Recording
from .run.rays import Hit
from .settling import Settled, Settling
from .shape import Shape
from .simulation import Simulation
from .world import World

__all__ = [
    "DEFAULT_STEP_SIZE",
    "Axis",
    "Body",
    "Crowd",
    "Field",
    "Fracture",
    "Hit",
    "Joint",
    "Keyed",
    "Motion",
    "Past",
    "Piece",
    "Pour",
    "Recording",
    "Settled",
    "Settling",
    "Shape",
    "Simulation",
    "Track",
    "World",
    "compile_kernels",
    "run_batch",
]
