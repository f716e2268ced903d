"""Reads a take back from its data-blocks."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from bpy.types import NodeTree, Object

from ...core.inputs.checks import Flags, Floats, Indices
from .. import attributes
from ..attributes import Attribute
from . import SETTLED, nodes, shown
from .building import DIGEST, EVER, OBJECT_MATRIX


class Page(NamedTuple):
    figures: Object
    rows: Object

    def of_figures(self, name: str) -> np.ndarray:
        return attributes.read(self.figures.data.attributes[name]).values

    def of_rows(self, name: str) -> np.ndarray:
        return attributes.read(self.rows.data.attributes[name]).values


class History:
    """A take's rows by body and by frame."""

    def __init__(self, take: NodeTree) -> None:
        self._pages = list(pages(take))
        names = nodes.BODY, nodes.FIRST_FRAME, nodes.LAST_FRAME, nodes.ARRIVAL
        numbers, *columns = (np.concatenate([page.of_figures(name) for page in self._pages]) for name in names)
        starts = accumulate((len(page.rows.data.vertices) for page in self._pages), initial=0)
        rows = np.concatenate([start + page.of_figures(nodes.FIRST_ROW) for start, page in zip(starts, self._pages)])
        self.numbers, figures = np.unique(numbers, return_index=True)
        self.first, self.last, self.arrivals, self._rows = (column[figures] for column in (*columns, rows))

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([page.of_rows(name) for page in self._pages])

    def set_column(self, name: str, values: np.ndarray) -> None:
        for page in self._pages:
            mesh = page.rows.data
            own, values = np.split(values, [len(mesh.vertices)])
            attributes.write(mesh, name, Attribute(mesh.attributes[name].data_type, own))

    def rows(self, places: Any, frames: Any) -> Indices:
        """Of the bodies at these places in `numbers`, at the scene's frames. The two broadcast."""
        return np.asarray(
            self._rows[places] + np.clip(frames, self.first[places], self.last[places]) - self.first[places]
        )

    def owners(self) -> tuple[Indices, Indices]:
        """Each row's place in `numbers`, and its frame."""
        order = self._rows.argsort()
        places = order.repeat((self.last - self.first + 1)[order])
        return places, self.first[places] + np.arange(len(places)) - self._rows[places]


def pages(take: NodeTree) -> Iterator[Page]:
    for node in take.nodes:
        if node.bl_idname == "GeometryNodeGroup":
            yield Page(*(_object_behind(socket) for socket in node.inputs[:2]))


def _object_behind(socket: Any) -> Object:
    return socket.links[0].from_node.inputs["Object"].default_value


def settled_take(obj: Object) -> NodeTree | None:
    """The one that it shows, or that its bake starts from."""
    take = shown(obj)
    return take if take is None or take.get(DIGEST) else take.get(SETTLED)


def carriage(take: NodeTree, matrix: Floats) -> Floats:
    """How a take has been moved with its object, whose matrix this is now."""
    then = np.reshape(take[OBJECT_MATRIX], (-1, 4))
    return matrix @ np.linalg.pinv(then) if len(then) else np.eye(4)


def settled_poses(take: NodeTree) -> tuple[Indices, Floats, Floats]:
    """The bodies that are there, in order, with the positions of their centres of mass and their rotations."""
    found = []
    for page in pages(take):
        is_there = page.of_figures(nodes.ARRIVAL) < EVER
        rows = page.of_figures(nodes.FIRST_ROW)[is_there]
        found.append(
            (page.of_figures(nodes.BODY)[is_there], page.of_rows("position")[rows], page.of_rows(nodes.ROTATION)[rows])
        )
    bodies, positions, rotations = map(np.concatenate, zip(*found))
    bodies, firsts = np.unique(bodies, return_index=True)
    return bodies, positions[firsts].astype(float), rotations[firsts].astype(float)


def repose(
    take: NodeTree, numbers: Indices, centers: Floats, rotations: Floats, speeds: Floats, is_present: Flags
) -> None:
    """Changes a take of one frame. The arrays have a row for each of the bodies with these numbers."""
    for page in pages(take):
        bodies, mesh = numbers.searchsorted(page.of_figures(nodes.BODY)), page.rows.data
        own = np.unique(bodies)
        attributes.write(mesh, "position", Attribute("FLOAT_VECTOR", centers[own]))
        attributes.write(mesh, nodes.ROTATION, Attribute("QUATERNION", rotations[own]))
        attributes.write(mesh, nodes.SPEED, Attribute("FLOAT", speeds[own]))
        mesh.update_tag()
        arrivals = np.where(is_present[bodies], -EVER, EVER)
        if (arrivals != page.of_figures(nodes.ARRIVAL)).any():
            attributes.write(page.figures.data, nodes.ARRIVAL, Attribute("FLOAT", arrivals))
            page.figures.data.update_tag()
