"""From what Blender stores to SI. A value means what its field shows, and fields show Unit Scale."""

from bpy.types import Scene

EARTH_GRAVITY = 9.81  # m/s²


def metres_per_unit(scene: Scene) -> float:
    """Also converts velocities and accelerations."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def kilograms_per_unit(scene: Scene) -> float:
    """Blender shows a mass scaled like a volume."""
    return metres_per_unit(scene) ** 3


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def scale_has_skewed_gravity(scene: Scene) -> bool:
    """Whether Unit Scale has left gravity far from Earth's."""
    scale = metres_per_unit(scene)
    shown = scene.gravity.length * scale
    return scene.use_gravity and scale != 1 and shown > 0 and not 0.8 < shown / EARTH_GRAVITY < 1.25
