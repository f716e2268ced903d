"""The settings that attributes give to single instances or parts, in place of the object's."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.animation import value_at
from ...core.crowd import SETTINGS
from .. import units
from ..attributes import Attribute
from ..findings import refusal
from .instances import SETTING_PREFIX

OBJECT_ONLY = {"waits_for_hit", "appears", "groups", "locks", "animated", "growth"}
NAMES = {SETTING_PREFIX + name: name for name in SETTINGS.keys() - OBJECT_ONLY}
NAMES[SETTING_PREFIX + "velocity"] = "linear_velocity"
NEVER_ZERO = ("density", "mass")  # so the 0 that Blender gives where an attribute is missing means the object's


def overridden(obj: Object, scene: Scene, settings: dict[str, Any], given: dict[str, Attribute]) -> dict[str, Any]:
    """The arguments of a Crowd, from the object's own. A mass is NaN for a body that goes by its density."""
    settings = dict(settings)
    for attribute in sorted(given.keys() & NAMES.keys()):  # which puts a mass after a density
        name, values = NAMES[attribute], given[attribute].values.astype(float)
        default, low, high = SETTINGS[name]
        if values.shape[1:] != np.shape(default):
            raise refusal(
                obj, f'has the attribute "{attribute}", which must be {"a vector" if np.ndim(default) else "a number"}'
            )
        is_given = ~np.isnan(values) & ((values != 0) | (name not in NEVER_ZERO))
        values = _in_si(name, values, scene)
        if (wrong := values[is_given & ~((low <= values) & (values <= high) & np.isfinite(values))]).size:
            raise refusal(obj, f'has the value {wrong[0]:g} in its attribute "{attribute}", which is out of range')
        own = value_at(settings.get(name), 0)
        settings[name] = np.where(is_given, values, default if own is None else own)
        if name == "density" and settings["mass"] is not None:
            settings["mass"] = np.where(is_given, np.nan, settings["mass"])
    return settings


def unknown(given: dict[str, Attribute]) -> list[str]:
    return sorted(name for name in given.keys() - NAMES.keys() if name.startswith(SETTING_PREFIX))


def _in_si(name: str, values: np.ndarray, scene: Scene) -> np.ndarray:
    if name == "release_frame":
        return np.maximum(np.round(values) - scene.frame_start, 0)
    if name == "passive":
        return np.asarray(values > 0.5, float)
    if name in ("linear_velocity", "surface_velocity"):
        return values * units.metres_per_unit(scene)
    return values * units.kilograms_per_unit(scene) if name == "mass" else values
