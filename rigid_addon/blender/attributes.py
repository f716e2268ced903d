"""Blender's attributes as arrays."""

from typing import Any, NamedTuple

import numpy as np

# By type: the field that holds an item, its numpy type and its shape.
LAYOUTS: dict[str, tuple[str, Any, tuple[int, ...]]] = {
    "FLOAT": ("value", np.float32, ()),
    "INT": ("value", np.int32, ()),
    "INT8": ("value", np.int32, ()),
    "BOOLEAN": ("value", bool, ()),
    "FLOAT2": ("vector", np.float32, (2,)),
    "INT32_2D": ("value", np.int32, (2,)),
    "FLOAT_VECTOR": ("vector", np.float32, (3,)),
    "FLOAT_COLOR": ("color", np.float32, (4,)),
    "BYTE_COLOR": ("color", np.float32, (4,)),
    "QUATERNION": ("value", np.float32, (4,)),
    "FLOAT4X4": ("value", np.float32, (4, 4)),
}


class Attribute(NamedTuple):
    kind: str  # one of LAYOUTS
    values: np.ndarray

    def rows(self, chosen: Any) -> "Attribute":
        return Attribute(self.kind, self.values[chosen])


def read(attribute: Any) -> Attribute:
    field, dtype, shape = LAYOUTS[attribute.data_type]
    values = np.empty((len(attribute.data), *shape), dtype)
    attribute.data.foreach_get(field, values.ravel())
    return Attribute(attribute.data_type, _by_columns(values))


def write(mesh: Any, name: str, attribute: Attribute, domain: str = "POINT") -> None:
    field, dtype, _ = LAYOUTS[attribute.kind]
    stored = mesh.attributes.get(name)
    if stored and (stored.data_type, stored.domain) != (attribute.kind, domain):
        stored = mesh.attributes.remove(stored)
    stored = stored or mesh.attributes.new(name, attribute.kind, domain)
    stored.data.foreach_set(field, np.ascontiguousarray(_by_columns(attribute.values), dtype).ravel())


def numbers(items: Any, field: str, width: int = 1) -> np.ndarray:
    """Whole numbers, with a row for each item if there are several."""
    values = np.empty(len(items) * width, np.int32)
    items.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def users_own(geometry: Any) -> list[Any]:
    """Those that a user or their nodes have made, and that can be read."""
    usable = (each for each in geometry.attributes if each.data_type in LAYOUTS and not each.name.startswith("."))
    return [each for each in usable if each.name not in ("position", "instance_transform", "id")]


def _by_columns(values: np.ndarray) -> np.ndarray:
    """As Blender stores a matrix."""
    return values.swapaxes(1, 2) if values.ndim == 3 else values
