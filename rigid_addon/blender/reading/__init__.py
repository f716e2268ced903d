"""Scene -> World. This package imports the core, so the add-on imports it only once there is work to do."""

from collections.abc import Container
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...core import Body, Pour, World, limits
from ...core.run.ordering import body_order
from ...core.run.preparing import preparing
from ...core.run.roster import needed_colliders
from .. import compiling, player, units
from ..dependencies import Changes
from ..findings import Finding, Refusal, Refusals, SceneError, finding, refusal
from ..jobs import Job, Progress, each, timed
from ..player.figures import Figures, Showing
from ..roles import ancestors
from ..takeover import view_layer_of
from . import fractures, placement, poses, shapes
from .bodies import BodyReader, may_grow
from .cast import Cast, from_selection, from_settings
from .crowds import CrowdReader
from .forces import FieldReader, WorldReader
from .joints import UNCARRIED, JointReader
from .meshes import STAND_IN, Surfaces
from .placement import Placement
from .pours import PourReader
from .showings import add_crowd, breakable_body
from .stage import staged
from .timeline import Timeline
from .vetting import check_each

MAX_KEYS = 100_000_000  # about 7 GB in Blender
CURVES_PER_BODY = 7
POSES_AT_ONCE = 256
CAUSES_SHOWN = 20  # more objects than this are left out in a single finding


@dataclass
class Reading:
    """A scene as the core sees it. It refers to none of the user's data, so they may go on editing.

    Close it after use, to remove what was made for takes and is in none.
    """

    first_frame: int
    frame_count: int
    fps: float
    world: World = field(default_factory=World)
    placements: list[Placement] = field(default_factory=list)  # of the active bodies
    showings: list[Showing] = field(default_factory=list)  # of the objects that stand for many
    scraps: list[ID] = field(default_factory=list)
    appearances: dict[int, int] = field(default_factory=dict)  # the first frame that shows an object, by session_uid
    findings: list[Finding] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)  # seconds, by stage

    @property
    def active_count(self) -> int:
        return len(self.placements) + sum(int((~crowd.rows["passive"]).sum()) for crowd in self.world.crowds)

    def active_objects(self, scene: Scene) -> list[Object]:
        """One for each placement."""
        return self._objects(scene, self.placements)

    def showing_objects(self, scene: Scene) -> list[Object]:
        """One for each showing."""
        return self._objects(scene, self.showings)

    def close(self) -> None:
        player.remove_unused(self.scraps)
        self.scraps.clear()

    @staticmethod
    def _objects(scene: Scene, records: list[Placement] | list[Showing]) -> list[Object]:
        objects = {obj.session_uid: obj for obj in scene.objects}
        for placed in records:
            if placed.session_uid not in objects:
                raise SceneError(f'"{placed.name}" was deleted during the simulation')
        return [objects[placed.session_uid] for placed in records]


def read_what_can_be(scene: Scene, step_size: float | None = None) -> Job[Reading]:
    """Leaves out the objects that are refused, and names them."""
    left_out: dict[ID, str] = {}
    while True:
        try:
            reading = yield from read_scene(scene, step_size=step_size, left_out=left_out)
            break
        except Refusal as error:
            if error.causes.keys() <= left_out.keys():  # one that is no body, such as a thing to be poured
                raise
            left_out |= error.causes
    names: dict[str, list[str]] = {}
    for block, cause in left_out.items():
        names.setdefault(cause if len(left_out) <= CAUSES_SHOWN else "cannot be simulated", []).append(block.name)
    for cause, some in names.items():
        reading.findings += finding("NOTE", f"Left out, since each {cause.split(': ')[0]}", some)
    return reading


def read_scene(
    scene: Scene,
    *,
    still: bool = False,
    step_size: float | None = None,
    dropped: list[Object] | None = None,
    left_out: Container[ID] = (),
) -> Job[Reading]:
    """With `still`, all animation is held at the start frame. With `dropped`, those are the only active bodies."""
    view_layer_of(scene).update()
    cast = yield from (from_settings(scene, still, left_out) if dropped is None else from_selection(scene, dropped))
    frame_count = 1 if still else scene.frame_end - scene.frame_start + 1
    step_size = step_size or scene.koma.step_size
    _check_bodies(
        len(cast.bodies) + sum(obj.koma.pour.count for obj in cast.crowds if obj.koma.bodies == "POUR"), frame_count
    )
    if not still:
        _check_size(scene, cast, frame_count, step_size)
    compiling.announce()
    reading = Reading(scene.frame_start, frame_count, units.frame_rate(scene), findings=cast.findings)
    read = partial(_read, scene, cast, reading, step_size, still)
    with ExitStack() as on_failure:
        on_failure.callback(reading.close)
        yield from timed(staged(scene, cast, read), reading.timings, "read meshes")
        reading.world.order = _order(reading.world)
        reading.timings["read meshes"] -= reading.timings["shapes"]
        yield from timed(_prepare_colliders(reading.world), reading.timings, "shapes")
        on_failure.pop_all()
    return reading


def _order(world: World) -> list[int]:
    """By what the bodies are, and not by their names. Poured ones stay in the order in which they come out."""
    order = body_order(world.bodies, world.joints, [world.ends(joint) for joint in world.joints])
    places = [
        crowd.rows["position"][[0] * len(crowd) if isinstance(crowd, Pour) else slice(None)] for crowd in world.crowds
    ]
    return order + (len(order) + np.lexsort(np.concatenate(places).T[::-1])).tolist() if places else order


def _check_bodies(count: int, frame_count: int) -> None:
    if count > limits.MAX_BODIES:
        raise SceneError(f"The scene has {count:,} bodies, and the limit is {limits.MAX_BODIES:,}")
    if count * frame_count > limits.MAX_POSES:
        raise SceneError(
            f"This bake would take {count * frame_count:,} poses, for {count:,} bodies in {frame_count:,} frames, and "
            f"the limit is {limits.MAX_POSES:,}: shorten the frame range"
        )


def _check_size(scene: Scene, cast: Cast, frame_count: int, step_size: float) -> None:
    if frame_count < 2:
        raise SceneError(f"The frame range {scene.frame_start} to {scene.frame_end} is empty: nothing can move in it")
    steps = (frame_count - 1) / units.frame_rate(scene) * scene.koma.time_scale / step_size
    sizes = (
        (frame_count, limits.MAX_FRAMES, "frames", "shorten the frame range"),
        (
            len(cast.active.difference(cast.crowds)) * frame_count * CURVES_PER_BODY,
            MAX_KEYS,
            "keys",
            "shorten the frame range",
        ),
        (round(steps), limits.MAX_STEPS, "steps", "lengthen the step or shorten the frame range"),
    )
    for size, limit, what, remedy in sizes:
        if size > limit:
            raise SceneError(f"This bake would take {size:,} {what}, and the limit is {limit:,}: {remedy}")


def _read(scene: Scene, cast: Cast, reading: Reading, step_size: float, still: bool, depsgraph: Depsgraph) -> Job[None]:
    timeline, changes = Timeline(scene, reading.frame_count), Changes(scene)
    crowds = yield from each("Reading instances", cast.crowds, partial(_crowd_reader, cast, depsgraph, reading.scraps))
    _check_bodies(len(cast.bodies) + sum(reader.count for reader in crowds), reading.frame_count)
    for reader in crowds:
        reader.watch(timeline, changes)
    bodies = yield from _read_meshes(cast, Surfaces(depsgraph), timeline, changes)
    figures = {} if still else (yield from _read_fractures(bodies, cast, depsgraph, reading.scraps))
    world = WorldReader(timeline)
    joints = yield from each("Reading joints", cast.joints, lambda obj: JointReader(obj, cast, timeline, changes))
    fields = [FieldReader(obj, timeline, changes) for obj in cast.fields]
    yield from timeline.play()
    reading.world = world.world(step_size, still)
    added = yield from timed(_add_bodies(bodies, cast, reading, still), reading.timings, "shapes")
    for index, (obj, body) in enumerate(added.items()):
        if obj in figures:
            reading.showings.append(breakable_body(obj, index, body, figures[obj], changes.moves(obj)))
    yield from check_each(joints, lambda joint: joint.add_to(reading.world, added), "Making joints")
    reading.findings += finding("NOTE", UNCARRIED, (joint.obj.name for joint in joints if joint.is_left_behind))
    yield from timed(_add_crowds(crowds, cast, reading, still, changes), reading.timings, "shapes")
    reading.appearances = _appearances(scene, added)
    for force in (force for reader in fields for force in reader.fields()):
        reading.world.add(force)


def _crowd_reader(cast: Cast, depsgraph: Depsgraph, scraps: list[ID], obj: Object) -> CrowdReader | PourReader:
    if obj.koma.bodies == "POUR":
        return PourReader(obj, depsgraph, scraps)
    return CrowdReader(obj, obj in cast.active, depsgraph, scraps)


def _read_meshes(cast: Cast, surfaces: Surfaces, timeline: Timeline, changes: Changes) -> Job[list[BodyReader]]:
    usable, unusable, refused = {}, [], {}
    for done, obj in enumerate(cast.bodies):
        yield Progress("Reading meshes", done / len(cast.bodies), holds_scene=True)
        surface = surfaces.of_body(obj, cast.parts.get(obj, ()))
        # Rigs hang their joints on such bodies. An active one needs its mass to be given.
        if len(surface.triangles) == 0 and not cast.as_seen and (obj not in cast.active or obj.koma.use_mass):
            surface = STAND_IN
        may_be_flat = timeline.last > 0 and obj in cast.active and obj not in cast.parts and may_grow(obj)
        may_be_flat |= obj not in cast.active and poses.is_sheet(obj)
        if not (problem := poses.problem_with(obj, may_be_flat) or surface.problem):
            usable[obj] = surface
        elif obj in cast.active or not cast.as_seen:
            refused[obj] = problem
        elif len(surface.triangles):
            unusable.append(obj.name)
    if refused:
        raise Refusal(refused)
    cast.findings += finding("NOTE", "No obstacles, having zero scale or numbers that are not finite", unusable)
    readers: list[BodyReader] = []
    objects = list(usable)
    for begin in range(0, len(objects), POSES_AT_ONCE):
        some = objects[begin : begin + POSES_AT_ONCE]
        for obj, *pose in zip(some, *poses.split(some)):
            readers.append(BodyReader(obj, obj in cast.active, usable[obj], pose, timeline.scene))
            readers[-1].rides = obj in cast.carriers
            readers[-1].watch(timeline, changes, surfaces, cast.parts.get(obj, ()))
            yield Progress("Reading poses", len(readers) / len(objects), holds_scene=True)
    return readers


def _read_fractures(
    readers: list[BodyReader], cast: Cast, depsgraph: Depsgraph, scraps: list[ID]
) -> Job[dict[Object, Figures]]:
    """Gives the readers their fractures, and returns the mesh of each body that has one."""
    figures = {}

    def read(reader: BodyReader) -> None:
        obj = reader.obj
        if obj not in cast.parts and (figure := fractures.sole_figure(obj, depsgraph, scraps)):
            reader.fracture, figures[obj] = fractures.fracture_of(obj, depsgraph), figure
        else:
            reader.notes.append(fractures.SEVERAL_MESHES)

    yield from each("Reading meshes", (each for each in readers if each.obj.koma.fracture.pattern != "NONE"), read)
    return figures


def _add_bodies(readers: list[BodyReader], cast: Cast, reading: Reading, still: bool) -> Job[dict[Object, Body]]:
    added, indices, placed, refusals = {}, {}, {}, Refusals()
    notes: dict[str, list[str]] = {}
    shapes.make_room_for(len(readers))
    for done, reader in enumerate(readers):
        yield Progress("Making shapes", done / len(readers), holds_scene=True)
        with refusals:
            added[reader.obj] = _body(reader, still, cast.as_seen)
            indices[reader.obj] = index = reading.world.add(added[reader.obj])
            if reader.is_active:
                placed[reader.obj] = placement.place(reader.obj, index, reader.parent, reader.unit)
        for note in () if still else reader.notes:
            notes.setdefault(note, []).append(reader.obj.name)
    refusals.raise_any()
    for obj, carrier in cast.carriers.items():
        placed[obj] = replace(placed[obj], carrier=indices[carrier])
    reading.placements += placed.values()
    for note, names in notes.items():
        reading.findings += finding("NOTE", note, names)
    return added


def _body(reader: BodyReader, still: bool, at_rest: bool) -> Body:
    try:
        return reader.body(still, at_rest)
    except SceneError:
        raise
    except ValueError as error:  # the core's own checks
        cause = str(error).removeprefix(f'Body "{reader.obj.name}": ')
        raise refusal(reader.obj, f"has a setting that cannot be used: {cause}") from None


def _add_crowds(
    readers: list[CrowdReader | PourReader], cast: Cast, reading: Reading, still: bool, changes: Changes
) -> Job[None]:
    for reader in readers:
        obj, unit = reader.obj, units.metres_per_unit(reader.scene)
        crowd, figures = yield from reader.crowd(still, cast.as_seen)
        showing, note = add_crowd(
            reading.world, obj, crowd, figures, changes.moves(obj), reader.keeps_own_geometry, unit
        )
        if not showing.is_fixed or crowd.fracture:
            reading.showings.append(showing)
            reader.notes += ["Disabled in renders, and so are their bodies"] * obj.hide_render
        for text in dict.fromkeys(filter(None, (*reader.notes, note))):
            reading.findings += finding("NOTE", text, [obj.name])


def _appearances(scene: Scene, bodies: dict[Object, Body]) -> dict[int, int]:
    """Whatever is parented to a body, and is none itself, appears with it."""
    appearances = {}
    for obj in scene.objects if any(body.appears for body in bodies.values()) else ():
        body = next((bodies[each] for each in (obj, *ancestors(obj)) if each in bodies), None)
        if body and body.appears and body.release_frame and obj.is_editable and not obj.override_library:
            appearances[obj.session_uid] = scene.frame_start + round(body.release_frame)
    return appearances


def _prepare_colliders(world: World) -> Job[None]:
    """The core would do this by itself, but not in slices."""
    for share in preparing(needed_colliders(world.bodies, world.crowds)):
        yield Progress("Making shapes", share)
