"""Building objects that stand for many bodies, and reading back what they show."""

import bpy
import numpy as np
from props import add, go_to, link

from rigid_addon import solids
from rigid_addon.blender import attributes
from rigid_addon.blender.attributes import Attribute


class Nodes:
    """A user's own Geometry Nodes modifier."""

    def __init__(self, obj):
        self.tree = bpy.data.node_groups.new("User", "GeometryNodeTree")
        for side in "INPUT", "OUTPUT":
            self.tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        obj.modifiers.new("User", "NODES").node_group = self.tree
        self.input = self("NodeGroupInput")[0]

    def __call__(self, kind, inputs=(), **settings):
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        for name, value in dict(inputs).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node.outputs

    def vector(self, name):
        return self("GeometryNodeInputNamedAttribute", {"Name": name}, data_type="FLOAT_VECTOR")[0]


def model(name="Model", solid=None, **settings):
    """An object that is in no scene."""
    obj = add(name, solid, **{"role": "NONE"} | settings)
    bpy.context.scene.collection.objects.unlink(obj)
    return obj


def collection_of(*objects):
    collection = bpy.data.collections.new("Things")
    for obj in objects:
        collection.objects.link(obj)
    return collection


def points(name, places, **columns):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(places, float).tolist(), [], [])
    for column, values in columns.items():
        values = np.asarray(values)
        kind = "FLOAT_VECTOR" if values.ndim == 2 else "INT" if values.dtype.kind == "i" else "FLOAT"
        attributes.write(mesh, column, Attribute(kind, values))
    return link(bpy.data.objects.new(name, mesh))


def scatter(places, source=None, name="Scatter", then=None, columns=(), **settings):
    """Instances of an object or a collection. The columns `turn` and `size` place them, and `then` adds more nodes."""
    columns = {"turn": np.zeros((len(places), 3)), "size": np.ones((len(places), 3))} | dict(columns)
    obj, source = points(name, places, **columns), source or model()
    nodes = Nodes(obj)
    if isinstance(source, bpy.types.Collection):
        thing = nodes("GeometryNodeCollectionInfo", {"Collection": source})[0]
    else:
        thing = nodes("GeometryNodeObjectInfo", {"Object": source, "As Instance": True})["Geometry"]
    inputs = {"Points": nodes.input, "Instance": thing, "Rotation": nodes.vector("turn"), "Scale": nodes.vector("size")}
    instances = nodes("GeometryNodeInstanceOnPoints", inputs)[0]
    nodes("NodeGroupOutput", {0: then(nodes, instances) if then else instances})
    for setting, value in ({"role": "ACTIVE", "bodies": "INSTANCES"} | settings).items():
        setattr(obj.koma, setting, value)
    return obj


def emitter(*things, width=1.0, at=(0, 0, 1), **pour):
    square = solids.Solid(
        np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * width / 2, np.array([(0, 1, 2), (0, 2, 3)])
    )
    obj = add("Emitter", square, at=at, bodies="POUR")
    for setting, value in ({"collection": collection_of(*things or [model(solid=solids.cube(0.05))])} | pour).items():
        setattr(obj.koma.pour, setting, value)
    return obj


def each_shown(obj, frame, read):
    """`read(instance)` for each mesh with faces that the object shows: its own, and its instances."""
    go_to(frame)
    return [
        read(instance)
        for instance in bpy.context.evaluated_depsgraph_get().object_instances
        if (instance.parent if instance.is_instance else instance.object).original == obj
        and instance.object.type == "MESH"
        and len(instance.object.data.polygons)
    ]


def matrices(obj, frame):
    return np.array(each_shown(obj, frame, lambda instance: instance.matrix_world.copy()), float).reshape(-1, 4, 4)


def vertices(obj, frame):
    """In the world, for each mesh that it shows."""

    def read(instance):
        matrix = np.array(instance.matrix_world, float)
        return np.array([vertex.co for vertex in instance.object.data.vertices]) @ matrix[:3, :3].T + matrix[:3, 3]

    return each_shown(obj, frame, read)


def middles(obj, frame):
    return np.array([each.mean(axis=0) for each in vertices(obj, frame)]).reshape(-1, 3)


def same_points(these, those, tolerance=1e-5):
    distances = np.linalg.norm(np.vstack(these)[:, None] - np.vstack(those), axis=2)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max()) < tolerance


def instance_attribute(obj, frame, name):
    """As nodes downstream of the object see it."""
    probe = link(bpy.data.objects.new("Probe", bpy.data.meshes.new("Probe")))
    nodes = Nodes(probe)
    dots = nodes("GeometryNodeInstancesToPoints", {0: nodes("GeometryNodeObjectInfo", {"Object": obj})["Geometry"]})[0]
    nodes("NodeGroupOutput", {0: nodes("GeometryNodePointsToVertices", {0: dots})[0]})
    go_to(frame)
    values = attributes.read(probe.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes[name]).values
    bpy.data.batch_remove([probe, probe.data, nodes.tree])
    return values


def inventory():
    kinds = "objects", "meshes", "node_groups", "collections", "actions", "materials"
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def rendered(folder, frame, size=48):
    """Rows from the bottom, seen along y through a square of 4 m about the origin."""
    scene = bpy.context.scene
    if scene.camera is None:
        scene.camera = link(bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera")), (0, -10, 0))
        scene.camera.rotation_euler, scene.camera.data.type, scene.camera.data.ortho_scale = (
            (np.pi / 2, 0, 0),
            "ORTHO",
            4,
        )
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(folder / "picture.exr")
    go_to(frame)
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    pixels = np.array(image.pixels).reshape(size, size, 4)[..., :3]
    bpy.data.images.remove(image)
    return pixels


def glowing(attribute=None, kind="INSTANCER"):
    """A material that emits an attribute, or else white."""
    material = bpy.data.materials.new("Glow")
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    glow, output = tree.nodes.new("ShaderNodeEmission"), next(n for n in tree.nodes if n.type == "OUTPUT_MATERIAL")
    tree.links.new(glow.outputs[0], output.inputs[0])
    if attribute:
        source = tree.nodes.new("ShaderNodeAttribute")
        source.attribute_type, source.attribute_name = kind, attribute
        tree.links.new(source.outputs["Color"], glow.inputs[0])
    return material
