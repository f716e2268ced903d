"""Make Real: a take -> an object with keys for each mesh that it shows, for export."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.types import ID, Mesh, Object, Scene
from mathutils import Matrix

from ..core.inputs.checks import Floats
from ..core.math import quaternions
from . import attributes, curves, player
from .channels import channel_names
from .findings import SceneError, counted, refusal
from .jobs import NO_RETURN, PAUSE, Job, Progress, all_or_nothing
from .player import nodes, stored
from .player.building import EVER, INSTANT
from .reading import MAX_KEYS, members, poses
from .reading.instances import Looks
from .takeover import appearing, view_layer_of
from .takeover.playback import baked_slot

MAX_OBJECTS = 20_000
LONGEST_TURN = np.pi / 8  # rad between two keys
MOST_KEYS_A_FRAME = 32
STAGE = "Making objects"

Keys = dict[tuple[str, int], np.ndarray]  # frames and values, by data path and index


class Real(NamedTuple):
    obj: Object
    keys: Keys


@all_or_nothing
def make_real(scene: Scene, selected: list[Object]) -> Job[str]:
    """The objects go into a new collection for each source, which keeps its take and is disabled. Returns a summary."""
    sources = player.players(selected)
    if not sources:
        raise SceneError("Select an object whose instances, parts or pieces have been baked or settled")
    for source in sources:
        _check_size(source)
    scraps: list[ID] = []
    try:
        made = []
        for source in sources:
            made.append((yield from _objects_of(source, scene, scraps)))
        yield from _animate([real for reals in made for real in reals], f"{sources[0].name} Real", scraps)
        yield NO_RETURN
        yield PAUSE
        for source, reals in zip(sources, made):
            _put_in_place_of(source, [real.obj for real in reals], scene)
    finally:
        _remove_unused(scraps)
    return f"Made {counted(sum(map(len, made)), 'object', 'objects')}"


def _check_size(source: Object) -> None:
    pages = list(stored.pages(player.shown(source)))
    objects, rows = (sum(len(table.data.vertices) for table in tables) for tables in zip(*pages))
    for size, limit, what in (objects, MAX_OBJECTS, "objects"), (7 * rows, MAX_KEYS, "keys"):
        if size > limit:
            raise refusal(source, f"would make {size:,} {what}, and the limit is {limit:,}")


def _objects_of(source: Object, scene: Scene, scraps: list[ID]) -> Job[list[Real]]:
    reals: list[Real] = []
    take = player.shown(source)
    carriage = stored.carriage(take, poses.matrix_of(source))
    for page in stored.pages(take):
        looks, numbers = _meshes_of(page, scene, scraps)
        is_shared = np.bincount(numbers)[numbers] > 1
        names = [each.name for each in attributes.users_own(page.figures.data) if each.name not in nodes.BOOKKEEPING]
        own = {name: page.of_figures(name) for name in names}
        for figure, (matrix, frames, motion, life) in enumerate(_figures(page, carriage)):
            yield Progress(STAGE, figure / len(numbers), holds_scene=True)
            if life[0] >= life[1]:  # it never arrives, or breaks again within the instant
                continue
            look = looks.copies[numbers[figure]]
            mesh, offset, scale = _fitted(look.mesh, matrix, is_shared[figure], scraps)
            obj = bpy.data.objects.new(f"{source.name} {len(reals):05}", mesh)
            scraps.append(obj)
            obj.color, obj.pass_index, obj.rotation_mode, obj.scale = look.color, look.pass_index, "QUATERNION", scale
            for name, values in own.items():  # where an Attribute node of type Instancer finds them too
                obj[name[:63]] = values[figure].tolist() if values.ndim == 1 else values[figure].ravel().tolist()
            pose = _channels(*motion, offset)
            obj.location, obj.rotation_quaternion = pose[0, :3].tolist(), pose[0, 3:].tolist()
            reals.append(Real(obj, _pose_keys(frames, pose) | _life_keys(life[0], life[1], scale)))
    return reals


def _meshes_of(page: stored.Page, scene: Scene, scraps: list[ID]) -> tuple[Looks, np.ndarray]:
    """As Blender has cut them apart, with each figure's number among them."""
    layer, looks = view_layer_of(scene), Looks(page.figures, scraps)
    with ExitStack() as undo:
        scene.collection.objects.link(page.figures)
        undo.callback(scene.collection.objects.unlink, page.figures)
        layer.update()
        numbers = members.shown_by(page.figures, layer.depsgraph, looks, False).look_numbers
    for look in looks.copies:
        del look.mesh[player.MARK]
        look.mesh.name = look.mesh.name.replace("Koma ", "")
    return looks, numbers


def _figures(page: stored.Page, carriage: Floats) -> Iterator[tuple[Floats, Floats, tuple[Floats, Floats], Floats]]:
    """Each one's matrix in its body, its frames, its body's poses at those, and its arrival and departure."""
    positions, rotations, turns = (
        page.of_rows(name).astype(float) for name in ("position", nodes.ROTATION, nodes.TURN)
    )
    turn = poses.nearest_rotations(carriage[None, :3, :3])
    stretch, carried = np.eye(4), quaternions.from_matrices(turn)
    stretch[:3, :3] = turn[0].T @ carriage[:3, :3]
    columns = nodes.MATRIX, nodes.FIRST_ROW, nodes.FIRST_FRAME, nodes.LAST_FRAME, nodes.ARRIVAL, nodes.DEPARTURE
    for matrix, row, first, last, *life in zip(*map(page.of_figures, columns)):
        rows = np.arange(row, row + last - first + 1)
        counts = np.ceil(np.linalg.norm(turns[rows], axis=1) / LONGEST_TURN).clip(1, MOST_KEYS_A_FRAME).astype(int)
        shares = (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)) / counts.repeat(counts)
        rows, share = rows.repeat(counts), shares[:, None]
        x = positions[rows] + share * (positions[np.minimum(rows + 1, rows[-1])] - positions[rows])
        q = quaternions.multiply(quaternions.from_turn(share * turns[rows]), rotations[rows])
        motion = x @ carriage[:3, :3].T + carriage[:3, 3], quaternions.multiply(carried, q)
        yield stretch @ matrix, first + rows - row + shares, motion, np.array(life)


def _fitted(mesh: Mesh, matrix: Floats, is_shared: bool, scraps: list[ID]) -> tuple[Mesh, Matrix, Any]:
    """The mesh, the rigid offset of its origin in the body, and its scale.

    A mesh that several objects use stays as it is, unless it is sheared. Another gets its centre of mass as its origin.
    """
    location, rotation, scale = (cast(Any, part) for part in Matrix(matrix.tolist()).decompose())
    if is_shared and not poses.differs(np.array(Matrix.LocRotScale(location, rotation, scale))[:3, :3], matrix[:3, :3]):
        return mesh, Matrix.LocRotScale(location, rotation, None), scale
    if is_shared:
        scraps.append(mesh := mesh.copy())
    mesh.transform(Matrix(matrix.tolist()))
    if np.linalg.det(matrix) < 0:
        mesh.flip_normals()
    return mesh, Matrix(), (1.0, 1.0, 1.0)


def _channels(positions: Floats, rotations: Floats, offset: Matrix) -> Floats:
    """Locations, and quaternions that never flip."""
    q = quaternions.multiply(rotations, np.array(offset.to_quaternion()))
    flips = np.cumsum(np.append(False, np.einsum("ij,ij->i", q[1:], q[:-1]) < 0)) % 2
    return np.hstack(
        (positions + quaternions.rotate(rotations, np.array(offset.translation)), q * (1 - 2 * flips[:, None]))
    )


def _pose_keys(frames: Floats, pose: Floats) -> Keys:
    names = channel_names("QUATERNION") if len(frames) > 1 else []
    return {name: np.column_stack((frames, values)) for name, values in zip(names, pose.T)}


def _life_keys(arrival: float, departure: float, scale: Any) -> Keys:
    """Exporters leave out visibility, so what is absent has no size either."""
    points = [(arrival - INSTANT, 0), (arrival, 1)] if arrival > -EVER else []
    points += [(departure - INSTANT, 1), (departure, 0)] if departure < EVER else []
    if not points:
        return {}
    presence = np.array(points, float)
    keys = {("scale", axis): presence * (1, size) for axis, size in enumerate(scale)}
    return keys | {("hide_render", 0): presence * (1, -1) + (0, 1)}


def _animate(reals: list[Real], name: str, scraps: list[ID]) -> Job[None]:
    action = None
    for done, (obj, keys) in enumerate(real for real in reals if real.keys):
        yield Progress("Storing keys", done / len(reals), holds_scene=True)
        if action is None or not curves.HAS_SLOTS:
            scraps.append(action := bpy.data.actions.new(name if curves.HAS_SLOTS else obj.name))
        collection, handle = curves.editable(action)
        for (path, index), points in keys.items():
            curves.fill_linear(collection.new(path, index=index), points.astype(np.float32))
        curves.assign(obj, action, handle)


def _put_in_place_of(source: Object, objects: list[Object], scene: Scene) -> None:
    collection = bpy.data.collections.new(f"{source.name} Real")
    for obj in objects:
        collection.objects.link(obj)
    next((each for each in source.users_collection if each.is_editable), scene.collection).children.link(collection)
    if source.koma_before_bake.appears and (slot := baked_slot(source)):
        appearing.mute(curves.in_slot(slot.action, slot.handle))
    source.hide_viewport = source.hide_render = True


def _remove_unused(scraps: list[ID]) -> None:
    """Objects first, since they use the rest."""
    objects, rest = (
        [each for each in scraps if isinstance(each, Object)],
        [each for each in scraps if not isinstance(each, Object)],
    )
    for blocks in objects, rest:
        bpy.data.batch_remove([block for block in blocks if not block.users])
