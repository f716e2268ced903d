"""What an object is to show of the bodies that it stands for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Material, Mesh, NodeTree

from ...core.inputs.checks import Floats, Indices
from ..attributes import Attribute

WHOLE = -1  # in place of the number of a part


@dataclass(frozen=True)
class Look:
    mesh: Mesh  # a copy of the user's, as it was evaluated
    color: Any  # of the object that had it
    pass_index: int


def fix_texture_space(mesh: Mesh, model: Mesh) -> None:
    """Or each part that is split off would have generated texture coordinates of its own."""
    space = model.texspace_location.copy(), model.texspace_size.copy()
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = space


@dataclass(frozen=True)
class Figures:
    """Meshes on bodies. Most bodies have one."""

    looks: list[Look]
    look_numbers: Indices
    parts: Indices  # those faces of the look that bear this number, or WHOLE
    bodies: Indices  # as the rows of a Showing
    matrices: Floats  # (figures, 4, 4): from the look to the axes of the body's mesh, in Blender's units
    attributes: dict[str, Attribute]

    def chosen(self, which: np.ndarray) -> "Figures":
        attributes = {name: each.rows(which) for name, each in self.attributes.items()}
        looks = self.looks, self.look_numbers[which], self.parts[which]
        return Figures(*looks, self.bodies[which], self.matrices[which], attributes)

    def followed_by(self, more: "Figures") -> "Figures":
        """Whose looks begin with these."""
        names = "look_numbers", "parts", "bodies", "matrices"
        columns: dict[str, Any] = {name: np.concatenate((getattr(self, name), getattr(more, name))) for name in names}
        attributes = {
            name: Attribute(each.kind, np.concatenate((each.values, more.attributes[name].values)))
            for name, each in self.attributes.items()
        }
        return Figures(more.looks, **columns, attributes=attributes)

    def on_only(self, bodies: Indices) -> "Figures":
        """With those bodies numbered afresh. They are given in order."""
        figures = self.chosen(np.isin(self.bodies, bodies))
        return replace(figures, bodies=bodies.searchsorted(figures.bodies))


@dataclass(frozen=True)
class Showing:
    session_uid: int  # of the object
    name: str
    bodies: Indices  # in the world
    numbers: Indices  # among all that the object stands for, some of which Settle may have left unpoured
    centers: Floats  # m: their centres of mass, in their meshes' axes
    figures: Figures
    matrix: Floats | None  # the object's in the world, or None if it is animated
    keeps_own_geometry: bool = False  # what it shows besides instances
    digest: str = ""  # of what the bodies are: settled poses hold for as long as this does
    settled: NodeTree | None = None  # the take that they start from
    is_single: bool = False  # the object is one body, which it shows by itself until that breaks
    is_fixed: bool = False  # so it needs no take unless something breaks
    inner_material: Material | None = None
