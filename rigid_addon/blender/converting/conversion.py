"""One run of Convert: it reads a setting frame by frame, writes another with keys to match, and notes what is lost."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import ID, Object, Scene

from .. import curves, units
from ..channels import Channels
from ..dependencies import Changes
from ..findings import Finding, finding
from .properties import FATES, unknown_settings


class Conversion:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.world = scene, scene.rigidbody_world
        self.frames = np.arange(scene.frame_start, max(scene.frame_end, scene.frame_start + 1) + 1)
        self.changes = Changes(scene)
        self.metre = units.metres_per_unit(scene)
        self.kilogram = units.kilograms_per_unit(scene)
        self._losses: dict[str, list[str]] = {}  # the names of the objects, by what they have lost
        self._played: dict[tuple[ID, str], list[Any]] = {}
        self._written: dict[tuple[Any, ...], bytes] = {}

    def note(self, what: str, *blocks: ID) -> None:
        for block in blocks:
            self._losses.setdefault(what, []).extend([block.name] if isinstance(block, Object) else [])

    def findings(self) -> list[Finding]:
        by_loss = (finding("NOTE", what, names) or [Finding("NOTE", what)] for what, names in self._losses.items())
        return [entry for entries in by_loss for entry in entries]

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Changing frame throws away a move that has not been keyed, so those are put back."""
        scene = self.scene
        frame, subframe = scene.frame_current, scene.frame_subframe
        poses = [(obj, Channels.of(obj)) for obj in scene.objects if obj.animation_data and obj.is_editable]
        try:
            yield
        finally:
            scene.frame_set(frame, subframe=subframe)
            for obj, pose in poses:
                pose.put_on(obj)

    def play_indirect_animation(self, owners: Iterable[ID]) -> None:
        """What drivers and NLA strips make of a setting can be learnt only by playing the scene."""
        for owner in owners:
            for curve in curves.beside_the_action(owner):
                if curve.data_path.startswith(("rigid_body", "rigidbody_world")) and _resolves(owner, curve.data_path):
                    self._played[owner, curve.data_path] = []
        if self._played:
            with self.playing():
                for frame in self.frames.tolist():
                    self.scene.frame_set(frame)
                    for (owner, path), values in self._played.items():
                        values.append(np.array(owner.path_resolve(path)))

    def values(self, struct: Any, name: str) -> np.ndarray:
        """A row for each frame, or a single row if they are all alike. Blender reaches a frame with its values."""
        owner, values = struct.id_data, np.array([getattr(struct, name)])
        if owner.animation_data is None:
            return values
        if played := self._played.get((owner, struct.path_from_id(name))):
            values = np.array(played)
        elif keyed := curves.keying(struct, name):
            values = values.repeat(len(self.frames), axis=0)
            field = struct.bl_rna.properties[name]
            for curve in keyed:
                column = np.array([curve.evaluate(frame) for frame in self.frames.tolist()])
                column = column > 0.5 if field.type == "BOOLEAN" else column.clip(field.hard_min, field.hard_max)
                values.reshape(len(values), -1)[:, curve.array_index] = column
        return values[:1] if (values == values[0]).all() else values

    def first(self, struct: Any, name: str) -> Any:
        """Its value at the start frame."""
        return self.values(struct, name)[0].tolist() if struct.id_data.animation_data else getattr(struct, name)

    def carry(self, source: Any, name: str, target: Any, new_name: str) -> None:
        """A number that means the same on both sides. Plain keys are copied with their handles."""
        values, keyed = self.values(source, name), curves.keying(source, name)
        is_plain = len(values) > 1 and (source.id_data, source.path_from_id(name)) not in self._played
        if not is_plain:
            self.put(target, new_name, values)
        elif (collection := self._curves_for(target, new_name, values)) is not None:
            setattr(target, new_name, getattr(source, name))
            curves.add_copy(collection, keyed[0], target.path_from_id(new_name))

    def put(self, target: Any, name: str, values: np.ndarray) -> None:
        """From rows like those of `values`, with a key wherever they change."""
        setattr(target, name, values[0].tolist())
        if (values == values[0]).all() or (collection := self._curves_for(target, name, values)) is None:
            return
        path, is_switch = target.path_from_id(name), values.dtype == bool
        for index, column in enumerate(values.reshape(len(values), -1).T):
            changes = column[1:] != column[:-1]
            needed = np.append(True, changes) | np.append(changes & (not is_switch), False)
            if changes.any():
                curve = collection.find(path, index=index) or collection.new(path, index=index)
                curves.fill_linear(curve, np.column_stack((self.frames, column))[needed].astype(np.float32))
                curves.set_all(curve, "interpolation", curves.CONSTANT if is_switch else curves.LINEAR)

    def note_the_rest(self, struct: Any) -> None:
        """Lists the animation that is not carried over, and the settings that are not known."""
        self.note_unknown(struct)
        if animated := curves.animated_paths(struct.id_data):
            prefix = f"{struct.path_from_id()}."
            for name in FATES[type(struct).__name__].fixed:
                if prefix + name in animated and len(self.values(struct, name)) > 1:
                    self.note(f"The animation of {prefix}{name} is not carried over", struct.id_data)

    def note_unknown(self, struct: Any) -> None:
        """Lists any setting in use that a later Blender has added."""
        kind: Any = type(struct)
        for name in unknown_settings(kind):
            if getattr(struct, name) != getattr(struct.bl_rna.properties[name], "default", None):
                self.note(f"Koma does not know the setting {struct.path_from_id(name)}", struct.id_data)

    def _curves_for(self, target: Any, name: str, values: np.ndarray) -> Any:
        """Where the keys go. None, with a note, if that is linked or holds other keys for an object that shares it."""
        owner, path = target.id_data, target.path_from_id(name)
        animation = owner.animation_data
        if not (animation and animation.action and curves.in_slot(animation.action, curves.slot_handle(animation))):
            owner.keyframe_insert(path, frame=self.scene.frame_start)  # for its action and slot
            animation = owner.animation_data
        action, handle = animation.action, curves.slot_handle(animation)
        if (
            action.is_editable
            and self._written.setdefault((action, handle, path), values.tobytes()) == values.tobytes()
        ):
            return curves.editable(action, handle)[0]
        self.note(f"No keys could be made for {path}, since the action is linked or shared", owner)
        return None


def _resolves(owner: ID, path: str) -> bool:
    try:
        owner.path_resolve(path)
    except ValueError:
        return False
    return True


def for_the_frame_ahead(switches: np.ndarray) -> np.ndarray:
    """In Blender a switch rules the way to its frame, and in Koma the way from it."""
    return np.concatenate((switches[1:], switches[-1:]))
