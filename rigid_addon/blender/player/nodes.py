"""The node groups of a take.

A figure is one mesh on one body. A page has a table of figures, whose instances are made once, and a table of rows: the
poses of one body after another, each from the last frame before it moves to the first after it has stopped.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Collection, NodeSocket, NodeTree, Object

from ..graph import Graph

# Attributes of a figure. They are stored in files, so their names are fixed.
LOOK = "koma_look"  # which mesh it shows
MATRIX = "koma_matrix"  # from that mesh to the axes of the body, at its centre of mass
NUMBER = "koma_number"  # within the take
BODY = "koma_body"  # its index among the object's bodies
FIRST_ROW, FIRST_FRAME, LAST_FRAME = "koma_first_row", "koma_first_frame", "koma_last_frame"
ARRIVAL, DEPARTURE = "koma_arrival", "koma_departure"  # frames
BOOKKEEPING = (LOOK, MATRIX, NUMBER, BODY, FIRST_ROW, FIRST_FRAME, LAST_FRAME, ARRIVAL, DEPARTURE)
# Of a row, whose position is that of the centre of mass in the world.
ROTATION = "koma_rotation"
TURN = "koma_turn"  # axis times angle, on the way to the next row. It may be many times round.
SPEED, IMPACT_TIME, IMPACT_STRENGTH = "koma_speed", "koma_impact_time", "koma_impact_strength"
VELOCITY, SPIN = "koma_row_velocity", "koma_row_spin"  # m/s and rad/s, for a bake that goes on from here
IMPACT_AGE = "koma_impact_age"  # is worked out by the nodes
# Of a face.
PART = "koma_part"


def figures_group(name: str, looks: Collection | Object) -> NodeTree:
    """Puts on each point an object of a collection, or a part of one mesh. It does not depend on the frame."""
    graph = Graph(name, Geometry="Geometry")
    options: dict[str, Any]
    if isinstance(looks, Collection):
        options = {"Collection": looks, "Separate Children": True, "Reset Children": True}
        meshes = graph.node("GeometryNodeCollectionInfo", options)[0]
    else:
        options = {"Geometry": graph.geometry_of(looks), "Group ID": graph.attribute(PART, "INT")}
        parts, numbers = graph.node("GeometryNodeSplitToInstances", options, domain="FACE")
        meshes = graph.node("GeometryNodeSortElements", {0: parts, "Sort Weight": numbers}, domain="INSTANCE")[0]
    look = graph.attribute(LOOK, "INT")
    options = {"Points": graph.inputs[0], "Instance": meshes, "Pick Instance": True, "Instance Index": look}
    figures = graph.node("GeometryNodeInstanceOnPoints", options)[0]
    return graph.finish(graph.node("GeometryNodeSetID", {0: figures, "ID": graph.attribute(NUMBER, "INT")})[0])


def page_group() -> NodeTree:
    """Poses the figures that are present at the scene's fractional frame."""
    graph = Graph("Koma Page", Figures="Geometry", Rows="Geometry", Matrix="Matrix")
    node, math, attribute = graph.node, graph.math, graph.attribute
    seconds, frame = node("GeometryNodeInputSceneTime")
    has_left = math("SUBTRACT", 1, math("LESS_THAN", frame, attribute(DEPARTURE)))
    is_absent = math("MAXIMUM", math("LESS_THAN", frame, attribute(ARRIVAL)), has_left)
    figures = node("GeometryNodeDeleteGeometry", {0: graph.inputs["Figures"], 1: is_absent}, domain="INSTANCE")[0]

    first = attribute(FIRST_FRAME)
    elapsed = math("SUBTRACT", node("ShaderNodeClamp", {0: frame, 1: first, 2: attribute(LAST_FRAME)})[0], first)
    before, after = (math("ADD", attribute(FIRST_ROW), math(way, elapsed)) for way in ("FLOOR", "CEIL"))

    def stored(name: str, kind: str, row: NodeSocket = before) -> NodeSocket:
        inputs = {"Geometry": graph.inputs["Rows"], "Value": attribute(name, kind), "Index": row}
        return node("GeometryNodeSampleIndex", inputs, data_type=kind)[0]

    start, end = (stored("position", "FLOAT_VECTOR", row) for row in (before, after))
    pose = _pose_between(graph, start, end, stored(ROTATION, "QUATERNION"), stored(TURN, "FLOAT_VECTOR"), elapsed)
    matrix = node("FunctionNodeMatrixMultiply", {0: pose, 1: attribute(MATRIX, "FLOAT4X4")})[0]
    matrix = node("FunctionNodeMatrixMultiply", {0: graph.inputs["Matrix"], 1: matrix})[0]
    figures = node("GeometryNodeSetInstanceTransform", {0: figures, "Transform": matrix})[0]

    values = {name: stored(name, "FLOAT") for name in (SPEED, IMPACT_TIME, IMPACT_STRENGTH)}
    values[IMPACT_AGE] = math("SUBTRACT", seconds, attribute(IMPACT_TIME))
    for name, value in values.items():
        inputs = {"Geometry": figures, "Name": name, "Value": value}
        figures = node("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT", domain="INSTANCE")[0]
    for name in BOOKKEEPING:
        figures = node("GeometryNodeRemoveAttribute", {"Geometry": figures, "Name": name})[0]
    return graph.finish(figures)


def _pose_between(
    graph: Graph, start: NodeSocket, end: NodeSocket, rotation: NodeSocket, turn: NodeSocket, elapsed: NodeSocket
) -> NodeSocket:
    """The centre of mass goes straight, and the body turns steadily."""
    node, share = graph.node, graph.math("FRACT", elapsed)
    way = node("ShaderNodeVectorMath", {0: end, 1: start}, operation="SUBTRACT")[0]
    position = node("ShaderNodeVectorMath", {0: way, 1: share, 2: start}, operation="MULTIPLY_ADD")[0]
    angle = graph.math("MULTIPLY", node("ShaderNodeVectorMath", {0: turn}, operation="LENGTH")["Value"], share)
    turned = node("FunctionNodeAxisAngleToRotation", {"Axis": turn, "Angle": angle})[0]
    rotation = node("FunctionNodeRotateRotation", {0: rotation, 1: turned})[0]
    return node("FunctionNodeCombineTransform", {"Translation": position, "Rotation": rotation})[0]


def take_group(
    name: str,
    page: NodeTree,
    tables: Sequence[tuple[Object, Object]],
    into_object: Any,
    keeps_own_geometry: bool,
    whole_until: float | None,
) -> NodeTree:
    """`tables` has the figures and the rows of each page, and `into_object` is as in `_matrix_into_object`.

    A single body shows the object's own geometry in place of its first page, until the frame at which it breaks.
    """
    graph = Graph(name, Geometry="Geometry")
    matrix = _matrix_into_object(graph, into_object)
    shown = [
        graph.node("GeometryNodeGroup", dict(enumerate((*map(graph.geometry_of, each), matrix))), node_tree=page)[0]
        for each in tables
    ]
    if whole_until is not None:
        is_whole = graph.math("LESS_THAN", graph.node("GeometryNodeInputSceneTime")["Frame"], whole_until)
        shown[0] = graph.node(
            "GeometryNodeSwitch", {"Switch": is_whole, "True": graph.inputs[0]}, input_type="GEOMETRY"
        )[0]
    elif keeps_own_geometry:
        kinds = graph.node("GeometryNodeSeparateComponents", {0: graph.inputs[0]})
        shown += [kind for kind in kinds if kind.name != "Instances"]
    graph.tree.is_modifier = True
    return graph.finish(graph.node("GeometryNodeJoinGeometry", {0: shown})[0])


def _matrix_into_object(graph: Graph, source: Any) -> NodeSocket:
    """From the world to an object that stands still, it is the fixed matrix given, so the take moves with the object.

    An animated object's own motion is cancelled instead: that of the one given, or with None of the modifier's.
    """
    if isinstance(source, np.ndarray):
        return graph.node("FunctionNodeCombineMatrix", dict(enumerate(source.T.ravel().tolist())))[0]
    transform = graph.node("GeometryNodeObjectInfo", {"Object": source or graph.node("GeometryNodeSelfObject")[0]})
    return graph.node("FunctionNodeInvertMatrix", {0: transform["Transform"]})[0]
