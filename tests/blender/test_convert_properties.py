"""Every setting that this Blender has for rigid bodies has a fate, and meets it."""

import bpy
import pytest
from bullet import constrain, convert, field, limited, rigid
from props import add, found, key, keys, notes

from rigid_addon import solids
from rigid_addon.blender import curves
from rigid_addon.blender.converting import properties
from rigid_addon.blender.converting.properties import FATES, unknown_settings
from rigid_addon.blender.jobs import finish
from rigid_addon.blender.settings.joint import AXES


@pytest.mark.parametrize("kind", FATES)
def test_no_setting_in_blenders_rna_is_without_a_fate(kind):
    assert unknown_settings(getattr(bpy.types, kind)) == []
    names = [name for names in FATES[kind] for name in names]
    assert len(names) == len(set(names))


def test_the_structs_with_fates_are_all_that_the_simulation_points_to():
    reached, waiting = set(), [bpy.types.Object.bl_rna.properties[n] for n in ("rigid_body", "rigid_body_constraint")]
    waiting += bpy.types.Object.bl_rna.properties["field"], bpy.types.Scene.bl_rna.properties["rigidbody_world"]
    while waiting:
        struct = waiting.pop().fixed_type
        if not issubclass(getattr(bpy.types, struct.identifier), bpy.types.ID):
            reached.add(struct.identifier)
            waiting += (p for p in struct.properties if p.type == "POINTER" and p.identifier != "rna_type")
    assert reached == FATES.keys()


def test_a_setting_from_a_later_blender_is_listed_where_it_is_used(monkeypatch):
    fates = FATES["RigidBodyObject"]
    monkeypatch.setitem(FATES, "RigidBodyObject", fates._replace(fixed=tuple(set(fates.fixed) - {"use_deform"})))
    monkeypatch.setattr("rigid_addon.blender.converting.conversion.unknown_settings", unknown_settings.__wrapped__)
    rigid(add("Plain")), rigid(add("Odd", at=(1, 0, 0)), use_deform=True)
    convert()
    assert found("NOTE") == {"Odd"} and "rigid_body.use_deform" in notes()


def structs_in_use(name):
    """A scene in which a setting of this name has a say."""
    anchor, obj = rigid(add("Anchor"), "PASSIVE", restitution=1), rigid(add("Box", solids.cube(1), at=(0, 0, 2)))
    settings = limited(**dict.fromkeys(properties.LIMITS, (-0.2, 0.2))) | {"use_breaking": True}
    settings |= {f"use_spring_{axis}": True for axis in properties.AXES} | {"disable_collisions": False}
    settings |= {"use_motor_lin": True, "use_motor_ang": True}
    joint = constrain("MOTOR" if "motor" in name else "GENERIC_SPRING", anchor, obj, **settings)
    switches = dict.fromkeys(("use_min_distance", "use_max_distance", "use_radial_min", "use_radial_max"), True)
    ranges = {"distance_min": 1, "distance_max": 5, "radial_min": 1, "radial_max": 5}
    force = field("DRAG" if "drag" in name else "FORCE", falloff_type="TUBE", **switches, **ranges)
    world = bpy.context.scene.rigidbody_world
    structs = obj.rigid_body, joint.rigid_body_constraint, world, world.effector_weights, force.field
    return {type(struct).__name__: struct for struct in structs}


def key_a_change(struct, name):
    value = getattr(struct, name)
    if hasattr(value, "__len__"):
        value, other = value[:], [not member for member in value]
    else:
        other = not value if isinstance(value, bool) else type(value)(value / 2) or 0.5
    key(struct, name, {1: value, 12: other}, "CONSTANT")
    bpy.context.scene.frame_set(1)


def animatable(fate):
    for kind, fates in FATES.items():
        fields = getattr(bpy.types, kind).bl_rna.properties
        for name in getattr(fates, fate) if kind != "PointCache" else ():
            if fields[name].is_animatable and fields[name].type != "ENUM":
                yield kind, name


@pytest.mark.parametrize(("kind", "name"), list(animatable("keyed")))
def test_keys_that_are_said_to_be_carried_over_are(scene, kind, name):
    from rigid_addon.blender.reading import read_scene
    from rigid_addon.core import Keyed

    struct = structs_in_use(name)[kind]
    if name.startswith("use_motor"):
        struct.use_motor_lin, struct.use_motor_ang = name.endswith("lin"), name.endswith("ang")
    key_a_change(struct, name)
    convert()
    if kind == "FieldSettings":
        (force,) = finish(read_scene(scene)).world.fields
        assert any(isinstance(value, Keyed) for value in vars(force).values())
    elif (kind, name) == ("RigidBodyObject", "enabled"):
        assert "Dynamic is keyed off" in notes()
    else:
        assert any(path.startswith("koma") for path, _ in keys(struct.id_data))


@pytest.mark.parametrize("kind", ["RigidBodyObject", "RigidBodyConstraint", "RigidBodyWorld", "FieldSettings"])
def test_all_other_keys_are_listed(kind):
    struct = structs_in_use("")[kind]
    names = [name for owner, name in animatable("fixed") if owner == kind and name != "enabled"]
    for name in names:
        key_a_change(struct, name)
    convert()
    if kind == "FieldSettings":
        assert struct.id_data.name in found("NOTE") and "is animated" in notes()
    else:
        assert all(f"{struct.path_from_id(name)} is not carried over" in notes() for name in names)


def converted(joint):
    convert()
    return [list(curves.plain_settings(each)) for each in (joint, *(getattr(joint, axis) for axis in AXES))]


@pytest.mark.parametrize("kind", ["GENERIC_SPRING", "MOTOR"])
def test_every_number_and_switch_of_a_constraint_has_an_effect(kind):
    old = structs_in_use(kind.lower())["RigidBodyConstraint"]
    for owner, name in animatable("fixed"):
        if owner == "RigidBodyConstraint" and ("motor" in name) == (kind == "MOTOR"):
            before, value = converted(old.id_data.koma_joint), getattr(old, name)
            setattr(old, name, not value if isinstance(value, bool) else value / 2)
            assert converted(old.id_data.koma_joint) != before, name
            setattr(old, name, value)


def an_origin_at_the_corner(obj):
    obj.data.transform(obj.matrix_basis.Translation((0.1, 0.1, 0.1)))
    return "their origin"


def a_sphere_round_a_cube(obj):
    obj.rigid_body.collision_shape = "SPHERE"
    return "Blender's Sphere"


def a_wide_margin(obj):
    obj.rigid_body.use_margin = True
    return "margin"


def deactivation(obj):
    obj.rigid_body.use_deactivation, bpy.context.scene.frame_end = True, 100
    return "deactivated"


def a_deforming_obstacle(obj):
    obj.rigid_body.type = "PASSIVE"
    obj.modifiers.new("Wave", "WAVE")
    return "first shape"


def two_kinds_of_modifier(obj):
    obj.modifiers.new("Smooth", "SMOOTH"), obj.modifiers.new("Bevel", "BEVEL")
    return "only the deforming"


def an_obstacle_that_is_not_animated(obj):
    obj.rigid_body.type = "PASSIVE"
    key(obj, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    return "Animated on"


def a_field_that_koma_lacks(obj):
    obj.name = "Other"
    field("HARMONIC").name = "Box"
    return "kind of force field"


@pytest.mark.parametrize(
    "difference",
    [
        *(an_origin_at_the_corner, a_sphere_round_a_cube, a_wide_margin, deactivation, a_deforming_obstacle),
        *(two_kinds_of_modifier, an_obstacle_that_is_not_animated, a_field_that_koma_lacks),
    ],
)
def test_what_differs_is_listed_by_object(difference):
    rigid(add("Ball", solids.ball(0.1), at=(3, 0, 0)), collision_shape="SPHERE")
    words = difference(rigid(add("Box")))
    convert()
    assert found("NOTE") == {"Box"} and words in notes()
