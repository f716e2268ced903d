"""Gives the objects that stand for many bodies their takes, in step with the keys of the others."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from bpy.types import NodeTree, Object, Scene

from ..core import Motion, Simulation
from ..core.math import quaternions
from . import player, takeover, units
from .jobs import Job
from .player import stored
from .player.building import Builder
from .player.pieces import with_pieces
from .player.rows import Run
from .reading import Reading

Takes = dict[int, NodeTree]  # by the session_uid of the object


def build_takes(scene: Scene, reading: Reading, run: Run, motion: Motion | None = None) -> Job[Takes]:
    """With the pieces of a motion. Closing the reading removes the takes that have not been shown."""
    unit, takes = units.metres_per_unit(scene), {}
    builder, pieces = (
        Builder(run, unit, reading.first_frame, reading.fps, reading.scraps),
        motion.pieces if motion else (),
    )
    roots = np.array([piece.root for piece in pieces])
    for obj, showing in zip(reading.showing_objects(scene), reading.showings):
        own = [
            pieces[number] for number in np.flatnonzero((showing.bodies[0] <= roots) & (roots <= showing.bodies[-1]))
        ]
        if own:
            showing = yield from with_pieces(showing, motion, own, unit, reading.scraps)
        if own or not showing.is_fixed:
            takes[showing.session_uid] = yield from builder.take(obj, showing)
    reading.showing_objects(scene)  # the last chance to refuse
    return takes


def show_takes(scene: Scene, reading: Reading, takes: Takes, replaces_all: bool) -> None:
    """The bodies that were moved lose what they showed. With `replaces_all` so does all but what has been excluded."""
    layer, moved = takeover.view_layer_of(scene), {placed.session_uid for placed in reading.placements}
    present = set(layer.objects)

    def is_replaced(obj: Object) -> bool:
        return obj.session_uid in moved or (replaces_all and (obj in present or obj.koma.role != "ACTIVE"))

    changed = {obj for obj in scene.objects if obj.session_uid in takes}
    changed.update(filter(is_replaced, player.players(scene.objects)))
    for obj in changed:
        player.show(obj, takes.get(obj.session_uid))
    if changed:
        layer.update()


class LiveTakes:
    """Takes of one frame, which follow a running simulation."""

    def __init__(self, scene: Scene, reading: Reading, takes: Takes) -> None:
        self._scene, self._reading, self._takes = scene, reading, takes

    @contextmanager
    def shown(self) -> Iterator[None]:
        objects = [obj for obj in self._scene.objects if obj.session_uid in self._takes or player.players([obj])]
        before = [player.shown(obj) for obj in objects]
        try:
            for obj in objects:
                player.show(obj, self._takes.get(obj.session_uid))
            yield
        finally:
            for obj, take in zip(objects, before):
                player.show(obj, take)

    def follow(self, simulation: Simulation) -> None:
        if not self._takes:
            return
        positions, rotations, is_present = simulation.positions, simulation.rotations, simulation.present
        speeds, unit = np.linalg.norm(simulation.linear_velocities, axis=1), units.metres_per_unit(self._scene)
        for showing in (each for each in self._reading.showings if each.session_uid in self._takes):
            own, take = showing.bodies, self._takes[showing.session_uid]
            centers = (positions[own] + quaternions.rotate(rotations[own], showing.centers)) / unit
            stored.repose(take, showing.numbers, centers, rotations[own], speeds[own], is_present[own])
