"""The few verbs that the example scenes are written in."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object, Scene
from mathutils import Vector

from ... import solids
from ...solids import Solid
from .. import attributes
from ..attributes import Attribute
from ..graph import Graph

Triple = Sequence[float] | np.ndarray
Colour = tuple[float, float, float]

RED, GOLD, GREEN, BLUE = (0.75, 0.07, 0.04), (0.9, 0.5, 0.04), (0.05, 0.38, 0.2), (0.03, 0.2, 0.6)
IVORY, SLATE, INK = (0.85, 0.8, 0.68), (0.3, 0.33, 0.38), (0.02, 0.02, 0.03)
BRIGHT = (RED, GOLD, GREEN, BLUE)
PAVING = ((0.5, 0.5, 0.5), (0.42, 0.43, 0.45))


class Stage:
    """Fills an empty scene. Rotations are Euler angles in degrees, and the rest is SI."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._materials: dict[Colour, Material] = {}

    def shoot(self, seconds: float, camera: Triple, target: Triple, fps: int = 24) -> None:
        """Sets the length of the shot, and adds a camera, a sun for shadows and a sky."""
        scene = self.scene
        scene.render.fps, scene.frame_end = fps, scene.frame_start + round(seconds * fps)
        line_of_sight = Vector(np.subtract(target, camera).tolist())
        lens = bpy.data.cameras.new("Camera")
        lens.clip_start, lens.display_size = line_of_sight.length / 100, line_of_sight.length / 10
        scene.camera = self.add("Camera", lens, camera)
        scene.camera.rotation_euler = line_of_sight.to_track_quat("-Z", "Y").to_euler()
        sun = bpy.data.lights.new("Sun", "SUN")
        sun.energy, sun.angle = 3.0, 0.06
        self.add("Sun", sun, np.multiply(camera, 2), (35, -25, -20))
        scene.world = bpy.data.worlds.new("Sky")
        scene.world.color = (0.35, 0.39, 0.46)
        paint_nodes(scene.world, "BACKGROUND", (0.35, 0.39, 0.46))
        scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]

    def add(self, name: str, data: Any, location: Triple = (0, 0, 0), rotation: Triple = (0, 0, 0)) -> Object:
        obj = bpy.data.objects.new(name, data)
        obj.location, obj.rotation_euler = tuple(location), tuple(np.radians(rotation))
        self.scene.collection.objects.link(obj)
        return obj

    def mesh(self, name: str, solid: Solid, colour: Colour, other: Colour = IVORY, pattern: Any = None) -> Mesh:
        """Two colours show how it turns. `pattern` picks one for each face; by default they alternate by octant."""
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(solid.vertices.tolist(), [], solid.faces.tolist(), shade_flat=False)
        mesh.set_sharp_from_angle(angle=np.radians(50 if len(solid.faces) > 300 else 20))
        for each in colour, other:
            mesh.materials.append(self._material(each))
        centres = solid.vertices[solid.faces].mean(axis=1)
        picks = (pattern or octants)(centres)
        mesh.polygons.foreach_set("material_index", np.broadcast_to(picks, len(centres)).astype(np.int32))
        return mesh

    def smooth_mesh(self, name: str, solid: Solid, colour: Colour, pattern: Any) -> Mesh:
        """As Shade Auto Smooth leaves it."""
        mesh = self.mesh(name, solid, colour, pattern=pattern)
        mesh.set_sharp_from_angle(angle=np.radians(30))
        return mesh

    def body(self, mesh: Mesh, location: Triple = (0, 0, 0), rotation: Triple = (0, 0, 0), **settings: Any) -> Object:
        obj = self.add(mesh.name, mesh, location, rotation)
        for name, value in ({"role": "ACTIVE"} | settings).items():
            setattr(obj.koma, name, value)
        return obj

    def scatter(
        self, name: str, mesh: Mesh, places: Any, turns: Any = (0, 0, 0), sizes: Any = 1.0, **settings: Any
    ) -> Object:
        """An object whose nodes put an instance of a mesh on each of its vertices, and whose instances are bodies."""
        points = bpy.data.meshes.new(name)
        points.vertices.add(len(places))
        for column, values in {
            "position": places,
            "turn": np.radians(turns),
            "size": np.outer(sizes, (1, 1, 1)),
        }.items():
            attributes.write(points, column, Attribute("FLOAT_VECTOR", np.broadcast_to(values, (len(places), 3))))
        graph = Graph(name, Geometry="Geometry")
        inputs = {"Points": graph.inputs[0], "Instance": graph.geometry_of(bpy.data.objects.new(mesh.name, mesh))}
        inputs |= {
            "Rotation": graph.attribute("turn", "FLOAT_VECTOR"),
            "Scale": graph.attribute("size", "FLOAT_VECTOR"),
        }
        obj = self.body(points, bodies="INSTANCES", **settings)
        obj.modifiers.new(name, "NODES").node_group = graph.finish(
            graph.node("GeometryNodeInstanceOnPoints", inputs)[0]
        )
        return obj

    def joint(self, kind: str, location: Triple, rotation: Triple = (0, 0, 0), **settings: Any) -> Object:
        empty = self.add(kind.title(), None, location, rotation)
        empty.empty_display_size = min(settings["body_a"].data.vertices[0].co.length, 0.3)
        for name, value in ({"kind": kind} | settings).items():
            setattr(empty.koma_joint, name, value)
        return empty

    def floor(self, tile: float, **settings: Any) -> Object:
        """A chequered slab of 60 × 60 tiles, whose top is z = 0."""
        slab = solids.box(60 * tile, 60 * tile, tile).shifted((0, 0, -tile / 2))
        floor = self.body(self.mesh("Floor", slab, PAVING[0], pattern=plain), role="PASSIVE", **settings)
        floor.data.materials[0] = chequered(tile)
        return floor

    def trim(self, parent: Object, mesh: Mesh, location: Triple = (0, 0, 0), rotation: Triple = (0, 0, 0)) -> None:
        """A detail that rides on a body and takes no part in the simulation."""
        self.add(mesh.name, mesh, location, rotation).parent = parent

    def _material(self, colour: Colour) -> Material:
        if colour not in self._materials:
            self._materials[colour] = painted(colour)
        return self._materials[colour]


def octants(centres: np.ndarray) -> np.ndarray:
    return np.asarray((centres > 0).sum(axis=1) % 2)


def quarters(centres: np.ndarray) -> np.ndarray:
    """About the z axis."""
    return octants(centres[:, :2])


def broad_sides(centres: np.ndarray) -> np.ndarray:
    """For a box: its edges get the second colour."""
    depth = np.abs(centres[:, np.ptp(centres, axis=0).argmin()])
    return np.asarray(depth < 0.99 * depth.max())


def plain(_centres: np.ndarray) -> int:
    return 0


def paint_nodes(owner: Any, node_type: str, colour: Colour) -> None:
    """Sets the colour of a material's or a world's shader."""
    if owner.node_tree is None:  # from Blender 5 they start with nodes
        owner.use_nodes = True
    shader = next(node for node in owner.node_tree.nodes if node.type == node_type)
    shader.inputs[0].default_value = (*colour, 1)


def painted(colour: Colour) -> Material:
    material = bpy.data.materials.new("Paint")
    material.diffuse_color = (*colour, 1)  # type: ignore[assignment]
    paint_nodes(material, "BSDF_PRINCIPLED", colour)
    return material


def glass() -> Material:
    """Clear where it faces the eye, so that light gets inside with few samples."""
    material = painted(IVORY)
    material.diffuse_color, tree = (*IVORY, 0.2), material.node_tree  # type: ignore[assignment]
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Metallic"].default_value, shader.inputs["Roughness"].default_value = 1.0, 0.1
    facing = tree.nodes.new("ShaderNodeLayerWeight")
    facing.inputs["Blend"].default_value = 0.15
    tree.links.new(facing.outputs["Facing"], shader.inputs["Alpha"])
    return material


def chequered(tile: float) -> Material:
    material = painted(PAVING[0])
    tree = material.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    place, checker = tree.nodes.new("ShaderNodeTexCoord"), tree.nodes.new("ShaderNodeTexChecker")
    checker.inputs["Scale"].default_value = 1 / tile
    checker.inputs["Color1"].default_value, checker.inputs["Color2"].default_value = ((*grey, 1) for grey in PAVING)
    tree.links.new(place.outputs["Object"], checker.inputs["Vector"])
    tree.links.new(checker.outputs["Color"], shader.inputs[0])
    return material
