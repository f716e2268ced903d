"""The meshes that an object shows as instances, however deeply they are nested."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import ID, Mesh, Object

from ...core import limits
from ...core.inputs.checks import Floats, Indices
from .. import attributes
from ..attributes import Attribute
from ..findings import refusal
from ..player import marked
from ..player.figures import Look
from .meshes import Surface, read_mesh

SETTING_PREFIX = "koma_"


@dataclass(frozen=True)
class Instances:
    look_numbers: Indices
    matrices: Floats  # (instances, 4, 4)
    attributes: dict[str, Attribute] = field(default_factory=dict)  # a setting is NaN where it is not given

    def __len__(self) -> int:
        return len(self.matrices)

    @classmethod
    def one(cls, look_number: int) -> "Instances":
        return cls(np.array([look_number]), np.eye(4)[None])

    @classmethod
    def joined(cls, parts: Sequence["Instances"]) -> "Instances":
        kinds = {name: each.kind for part in parts for name, each in part.attributes.items()}
        return cls(
            np.concatenate([np.empty(0, np.intp), *(part.look_numbers for part in parts)]),
            np.concatenate([np.empty((0, 4, 4)), *(part.matrices for part in parts)]),
            {
                name: Attribute(kind, np.concatenate([p._column(name, kind) for p in parts]))
                for name, kind in kinds.items()
            },
        )

    def _column(self, name: str, kind: str) -> np.ndarray:
        if name in self.attributes and self.attributes[name].kind == kind:
            return self.attributes[name].values
        _, dtype, shape = attributes.LAYOUTS[kind]
        return np.full(
            (len(self), *shape), np.nan if name.startswith(SETTING_PREFIX) and dtype == np.float32 else 0, dtype
        )

    def chosen(self, which: np.ndarray) -> "Instances":
        chosen = {name: each.rows(which) for name, each in self.attributes.items()}
        return Instances(self.look_numbers[which], self.matrices[which], chosen)

    def placed(self, matrices: Floats, inherited: dict[str, Attribute] | None = None) -> "Instances":
        """A copy of them all for each matrix, with its attributes but for those that they have themselves."""
        copies = self.chosen(np.tile(np.arange(len(self)), len(matrices)))
        outer = {
            name: each.rows(np.arange(len(matrices)).repeat(len(self))) for name, each in (inherited or {}).items()
        }
        return Instances(
            copies.look_numbers, (matrices[:, None] @ self.matrices).reshape(-1, 4, 4), outer | copies.attributes
        )


def attributes_of(geometry: Any) -> dict[str, Attribute]:
    return {each.name: as_setting(each.name, attributes.read(each)) for each in attributes.users_own(geometry)}


def as_setting(name: str, attribute: Attribute) -> Attribute:
    """Whole numbers and switches become floats, which can say that there is none."""
    is_whole = name.startswith(SETTING_PREFIX) and attribute.values.ndim == 1
    return Attribute("FLOAT", attribute.values.astype(np.float32)) if is_whole else attribute


class Looks:
    """The distinct meshes that one object shows. Without `scraps`, to which copies are added, it only counts them."""

    def __init__(self, owner: Object, scraps: list[ID] | None) -> None:
        self.owner, self._scraps = owner, scraps
        self.copies: list[Look] = []
        self.surfaces: list[Surface] = []
        self.notes: list[str] = []
        self._numbers: dict[tuple[int, int], int] = {}

    def number(self, mesh: Mesh, holder: Object) -> int:
        """Of an evaluated mesh, on the evaluated object that gives it its colour and perhaps its materials."""
        key = mesh.as_pointer(), holder.original.session_uid
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            if self._scraps is not None:
                self.surfaces.append(read_mesh(mesh, holder))
                self.copies.append(Look(self._copy(mesh, holder), np.array(holder.color).tolist(), holder.pass_index))
        return self._numbers[key]

    def _copy(self, mesh: Mesh, holder: Object) -> Mesh:
        copy = marked(mesh.copy())
        self._scraps.append(copy)
        copy.name, copy.use_fake_user = f"Koma {mesh.name}", False
        copy.animation_data_clear()
        for index, slot in enumerate(holder.original.material_slots[: len(copy.materials)]):
            if slot.link == "OBJECT":
                copy.materials[index] = slot.material
        return copy

    def leave_out(self) -> None:
        self.notes.append("Instances that are no meshes, such as lights, are left out of the take")

    def check_count(self, count: int) -> None:
        if count > limits.MAX_BODIES:
            raise refusal(self.owner, f"shows more instances than the limit of {limits.MAX_BODIES:,} bodies")
