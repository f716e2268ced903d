"""Gives the objects that stand for many bodies their takes, in step with the keys of the others."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from bpy.types import NodeTree, Scene

from ..core import Simulation
from ..core.math import quaternions
from . import player, takeover, units
from .jobs import Job
from .player import stored
from .player.building import Builder
from .player.rows import Run
from .reading import Reading


def build_takes(scene: Scene, reading: Reading, run: Run) -> Job[list[NodeTree]]:
    """One for each showing. Closing the reading removes those that have not been shown."""
    builder = Builder(run, units.metres_per_unit(scene), reading.first_frame, reading.fps, reading.scraps)
    takes = []
    for obj, showing in zip(reading.showing_objects(scene), reading.showings):
        takes.append((yield from builder.take(obj, showing)))
    reading.showing_objects(scene)  # the last chance to refuse
    return takes


def show_takes(scene: Scene, reading: Reading, takes: list[NodeTree], replaces_all: bool) -> None:
    """With `replaces_all` the other objects lose theirs, but for the active ones of excluded collections."""
    wanted = {showing.session_uid: take for showing, take in zip(reading.showings, takes)}
    layer = takeover.view_layer_of(scene)
    present = set(layer.objects)
    retired = player.players(obj for obj in scene.objects if obj in present or obj.koma.role != "ACTIVE")
    changed = {obj for obj in scene.objects if obj.session_uid in wanted}.union(retired if replaces_all else ())
    for obj in changed:
        player.show(obj, wanted.get(obj.session_uid))
    if changed:
        layer.update()


class LiveTakes:
    """Takes of one frame, which follow a running simulation."""

    def __init__(self, scene: Scene, reading: Reading, takes: list[NodeTree]) -> None:
        self._scene, self._reading, self._takes = scene, reading, takes

    @contextmanager
    def shown(self) -> Iterator[None]:
        objects = self._reading.showing_objects(self._scene)
        before = [player.shown(obj) for obj in objects]
        try:
            for obj, take in zip(objects, self._takes):
                player.show(obj, take)
            yield
        finally:
            for obj, take in zip(objects, before):
                player.show(obj, take)

    def follow(self, simulation: Simulation) -> None:
        if not self._takes:
            return
        positions, rotations, is_present = simulation.positions, simulation.rotations, simulation.present
        speeds, unit = np.linalg.norm(simulation.linear_velocities, axis=1), units.metres_per_unit(self._scene)
        for showing, take in zip(self._reading.showings, self._takes):
            own = showing.bodies
            centers = (positions[own] + quaternions.rotate(rotations[own], showing.centers)) / unit
            stored.repose(take, showing.numbers, centers, rotations[own], speeds[own], is_present[own])
