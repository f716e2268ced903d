"""Carrying a setting over together with its keys."""

from typing import Any

from bpy.types import FCurve

from .. import curves

Losses = dict[str, list[str]]  # what could not be carried over, and the names of the objects concerned


def curve_of(struct: Any, name: str) -> FCurve | None:
    path = struct.path_from_id(name)
    return next((curve for curve in curves.playing(struct.id_data) if curve.data_path == path), None)


def carry(source: Any, name: str, target: Any, new_name: str) -> None:
    """Both structs belong to one object or scene."""
    setattr(target, new_name, getattr(source, name))
    curve, animation = curve_of(source, name), source.id_data.animation_data
    if curve and animation.action.is_editable:
        collection, _ = curves.editable(animation.action, curves.slot_handle(animation))
        curves.add_copy(collection, curve, target.path_from_id(new_name))


def note_other_keys(struct: Any, carried: tuple[str, ...], losses: Losses) -> None:
    owner, prefix = struct.id_data, f"{struct.path_from_id()}."
    kept = {prefix + name for name in carried if curve_of(struct, name)}
    for path in sorted(curves.animated_paths(owner) - kept):
        if path.startswith(prefix):
            losses.setdefault(f"The animation of {path} is not carried over", []).append(owner.name)
