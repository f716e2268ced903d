"""Writing a Geometry Nodes group as nested calls."""

from collections import Counter
from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree

COLUMN, ROW = 220, 240  # the spacing of nodes in the editor


class Graph:
    """A group with one output, of geometry. Its inputs are given by name and type, as Rows="Geometry"."""

    def __init__(self, name: str, **inputs: str) -> None:
        groups: Any = bpy.data.node_groups
        self.tree = groups.new(name, "GeometryNodeTree")
        self.tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        for socket, kind in inputs.items():
            self.tree.interface.new_socket(socket, in_out="INPUT", socket_type=f"NodeSocket{kind}")
        self._heights: Counter[float] = Counter()
        self.inputs = self.node("NodeGroupInput")

    def node(self, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Any:
        """Returns its outputs. An input is a value, a socket, or a list of sockets to join."""
        node, column = self.tree.nodes.new(kind), 0.0
        for name, value in settings.items():
            setattr(node, name, value)
        for name, given in (inputs or {}).items():
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, NodeSocket):
                    self.tree.links.new(value, node.inputs[name])
                    column = max(column, value.node.location.x + COLUMN)
                else:
                    node.inputs[name].default_value = value
        node.location = column, -ROW * self._heights[column]
        self._heights[column] += 1
        return node.outputs

    def math(self, operation: str, *values: Any) -> NodeSocket:
        return self.node("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def attribute(self, name: str, kind: str = "FLOAT") -> NodeSocket:
        return self.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)[0]

    def geometry_of(self, obj: Any) -> NodeSocket:
        return self.node("GeometryNodeObjectInfo", {"Object": obj})["Geometry"]

    def finish(self, geometry: NodeSocket) -> NodeTree:
        self.node("NodeGroupOutput", {0: geometry})
        return self.tree
