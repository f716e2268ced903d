"""Every setting of Blender's rigid-body simulation, and what Convert does about it.

The lists follow what `rigidbody.cc`, `effect.cc` and `rb_bullet_api.cpp` read in Blender's source.
"""

from functools import cache
from typing import Any, NamedTuple

AXES = ("x", "y", "z", "ang_x", "ang_y", "ang_z")
LIMITS = tuple(axis if axis.startswith("ang") else f"lin_{axis}" for axis in AXES)


class Fates(NamedTuple):
    keyed: tuple[str, ...]  # carried over with their animation
    fixed: tuple[str, ...]  # carried over as they are at the start frame, or listed if in use; animation is listed
    idle: tuple[str, ...]  # not read by Blender's rigid bodies, or only a matter of its solver's accuracy


FATES = {
    "RigidBodyObject": Fates(
        keyed=(
            *("enabled", "kinematic", "friction", "restitution", "linear_damping", "angular_damping"),
            "collision_collections",
        ),
        fixed=(
            *("type", "mass", "collision_shape", "mesh_source", "use_deform", "use_margin", "collision_margin"),
            *("use_deactivation", "use_start_deactivated", "deactivate_linear_velocity", "deactivate_angular_velocity"),
        ),
        idle=(),
    ),
    "RigidBodyConstraint": Fates(
        keyed=("enabled", "use_motor_lin", "use_motor_ang", "motor_lin_target_velocity", "motor_ang_target_velocity"),
        fixed=(
            *("type", "object1", "object2", "disable_collisions", "use_breaking", "breaking_threshold", "spring_type"),
            *("motor_lin_max_impulse", "motor_ang_max_impulse"),
            *(name.format(axis) for axis in LIMITS for name in ("use_limit_{}", "limit_{}_lower", "limit_{}_upper")),
            *(f"{name}_{axis}" for axis in AXES for name in ("use_spring", "spring_stiffness", "spring_damping")),
        ),
        idle=("use_override_solver_iterations", "solver_iterations"),
    ),
    "RigidBodyWorld": Fates(
        keyed=("time_scale",),
        fixed=(
            *("enabled", "collection", "constraints", "point_cache", "effector_weights"),
            *("substeps_per_frame", "solver_iterations"),  # which scale breaking thresholds and springs
        ),
        idle=("use_split_impulse",),
    ),
    "PointCache": Fates(
        keyed=(),
        fixed=("frame_start", "frame_end", "use_external"),
        idle=("frame_step", "index", "name", "filepath", "use_disk_cache", "use_library_path", "compression"),
    ),
    "EffectorWeights": Fates(
        keyed=("all", "gravity", "force", "wind", "vortex", "turbulence", "drag"),
        fixed=("collection",),
        idle=(
            "apply_to_hair_growing",
            # A field of these kinds is listed whole.
            *("magnetic", "curve_guide", "texture", "harmonic", "charge", "lennardjones", "boid", "smokeflow"),
        ),
    ),
    "FieldSettings": Fates(
        keyed=(
            *("strength", "flow", "linear_drag", "quadratic_drag", "apply_to_location"),
            *("falloff_power", "use_min_distance", "distance_min", "use_max_distance", "distance_max"),
            *("radial_falloff", "use_radial_min", "radial_min", "use_radial_max", "radial_max"),
        ),
        fixed=(
            *("type", "shape", "falloff_type", "z_direction", "use_gravity_falloff", "size", "seed", "noise"),
            *("use_global_coords", "use_absorption"),
        ),
        idle=(
            *("apply_to_rotation", "wind_factor", "inflow"),
            # Only the kinds that are listed whole have these.
            *("harmonic_damping", "rest_length", "use_multiple_springs", "source_object", "use_smoke_density"),
            *("texture", "texture_mode", "texture_nabla", "use_object_coords", "use_2d_force", "use_root_coords"),
            *("guide_minimum", "guide_free", "use_guide_path_add", "use_guide_path_weight", "guide_clump_amount"),
            *("guide_clump_shape", "guide_kink_type", "guide_kink_axis", "guide_kink_frequency", "guide_kink_shape"),
            "guide_kink_amplitude",
        ),
    ),
}


@cache
def unknown_settings(kind: Any) -> list[str]:
    """Those that this Blender lets a user set in a type of struct, and that have no fate."""
    known = {name for names in FATES[kind.__name__] for name in names}
    own = (field for field in kind.bl_rna.properties if not (field.is_readonly or field.is_runtime))
    return [field.identifier for field in own if field.identifier not in known]
