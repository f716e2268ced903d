"""A user who does everyday things at random, and notes what they have a right to find when the bake is gone."""

import random
from copy import deepcopy
from dataclasses import dataclass, field

import bpy
from props import add, bake, clear_keyframes, floor, go_to, keys, reopen, select

from rigid_addon.blender import baking, curves
from rigid_addon.blender.channels import POSE_PATHS

LAST_FRAME = 12
MOST_BODIES = 6
LOCATION = [("location", i) for i in range(3)]


@dataclass
class Notes:
    """About one object. Keys are {(data path, index): {frame: value}}."""

    location: list | None  # None once only the user's own animation has put it where it is
    rotation: tuple
    family: str  # Alt+D keeps it, and only one family may share an action
    shown: dict = field(default_factory=dict)  # the user's keys in the action that plays
    hidden: dict | None = None  # their keys when it was baked. None if it is not baked
    plays_bake: bool = False
    baked_curves: set = field(default_factory=set)  # of its location, those that still have baked keys

    def own_keys(self, has_action):
        if self.hidden is None or (has_action and not self.plays_bake):
            return self.shown
        if not has_action:
            return self.hidden
        own = {name: points for name, points in self.hidden.items() if name[0] in POSE_PATHS}
        for name, points in self.shown.items():
            if name in self.baked_curves:
                points = own.get(name, {1: self.location and self.location[name[1]]}) | points
            own[name] = points
        return own


def action_of(obj):
    return obj.animation_data and obj.animation_data.action


def slot_of(obj):
    return action_of(obj) and (action_of(obj), curves.slot_handle(obj.animation_data))


class User:
    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.notes, self.done = {}, []
        self.scene.frame_end = LAST_FRAME
        floor()
        for name in "AB":
            spin = self.random.choice([(0, 0, 0), (3, 2, 1)])
            obj = add(name, at=self.free_place(), angular_velocity=spin)
            obj.rotation_euler = (self.number(), 0, self.number())
            self.notes[name] = Notes(list(obj.location), obj.rotation_euler[:], name)

    @property
    def scene(self):
        return bpy.context.scene

    def work(self, steps):
        weights = {self.bake: 5, self.change_frame: 4, self.clear: 2, self.key_other: 2}
        choices = [
            *weights,
            *(self.cancel_bake, self.move, self.nudge_mid_flight, self.key_location, self.delete_baked_keys),
            *(self.delete_baked_curve, self.clear_keyframes, self.assign_action, self.unlink_bake, self.change_role),
            *(self.duplicate, self.hide, self.exclude, self.switch_scene, self.append, self.undo, self.reload),
            *(self.rename, self.delete, self.look_at_a_take),
        ]
        for step in self.random.choices(choices, [weights.get(choice, 1) for choice in choices], k=steps):
            obj = bpy.data.objects[self.random.choice(sorted(self.notes))]
            self.done.append(f"{step.__name__} {obj.name}")
            step(obj)
            bpy.context.view_layer.update()
        self.clear()

    def number(self):
        """One that a 32-bit field holds exactly, and that no simulation is likely to give."""
        return self.random.randrange(2**18, 2**20) / 2**20

    def free_place(self):
        return [16 * self.number() - 10, 16 * self.number() - 10, self.number()]

    def sharing(self, obj):
        """The notes of the objects that show an edit to this one's slot."""
        slot = slot_of(obj)
        twins = [self.notes[name] for name in self.notes if slot and slot_of(bpy.data.objects[name]) == slot]
        assert {twin.family for twin in twins} <= {self.notes[obj.name].family}, "strangers share an action"
        return twins or [self.notes[obj.name]]

    def edits_a_baked_twin(self, obj):
        """Whether its action is also waiting for another object, which the notes have no way to say."""
        action = action_of(obj)
        twins = [name for name in self.notes if action and bpy.data.objects[name].koma_before_bake.action == action]
        assert {self.notes[name].family for name in twins} <= {self.notes[obj.name].family}
        return bool(twins)

    def can_edit(self, obj):
        return obj.visible_get() and not self.edits_a_baked_twin(obj)

    def hand_back(self, obj):
        notes = self.notes[obj.name]
        notes.shown = deepcopy(notes.own_keys(bool(action_of(obj))))
        notes.hidden, notes.plays_bake, notes.baked_curves = None, False, set()

    def bake(self, _=None):
        active = [obj for obj in bpy.context.view_layer.objects if obj.koma.role == "ACTIVE"]
        if not active:
            return
        retired = [obj for obj in self.scene.objects if obj.name in self.notes and obj.koma.role != "ACTIVE"]
        for obj in active + retired:
            self.hand_back(obj)
        bake()
        for obj in active:
            notes = self.notes[obj.name]
            starts = [keys(obj)[name][0][1] for name in LOCATION]
            if LOCATION[0] in notes.shown:
                notes.location = [min(notes.shown[name].items())[1] for name in LOCATION]
            notes.location = notes.location or starts
            assert starts == notes.location, f"{obj.name} starts in the wrong place"
            notes.hidden, notes.plays_bake, notes.baked_curves = notes.shown, True, set(LOCATION)
            notes.shown = {name: dict(points) for name, points in notes.hidden.items() if name[0] not in POSE_PATHS}
        for obj in retired:
            self.check(obj)

    def clear(self, _=None):
        objects = [obj for obj in self.scene.objects if obj.name in self.notes]
        for obj in objects:
            self.hand_back(obj)
        assert bpy.ops.koma.clear() == {"FINISHED"}
        for obj in objects:
            self.check(obj)

    def check(self, obj):
        notes = self.notes[obj.name]
        assert {name: dict(points) for name, points in keys(obj).items()} == notes.shown, f"{obj.name}'s keys"
        assert obj.rotation_euler[:] == notes.rotation, f"{obj.name}'s rotation"
        if LOCATION[0] in notes.shown:
            notes.location = None
        assert notes.location in (None, list(obj.location)), f"{obj.name}'s location"
        self.sharing(obj)

    def cancel_bake(self, _):
        if any(obj.koma.role == "ACTIVE" for obj in bpy.context.view_layer.objects):
            before, job = everything(), baking.bake(self.scene)
            stage = self.random.choice(["Reading meshes", "Simulating", "Writing keys"])
            next(progress for progress in job if progress.stage == stage)
            job.close()
            bpy.context.view_layer.update()
            assert everything() == before

    def look_at_a_take(self, _):
        """Showing the bake that has just been made is as good as leaving it there."""
        active = [obj for obj in self.scene.objects if obj.koma.role == "ACTIVE"]
        if active and all(obj.name in bpy.context.view_layer.objects for obj in active):
            self.bake()
            before = list(map(keys, active))
            bpy.ops.koma.keep_take(name="A")
            self.change_frame()
            bpy.ops.koma.show_take(name="A")
            assert list(map(keys, active)) == before

    def change_frame(self, _=None):
        go_to(self.random.choice([1, 1, LAST_FRAME, self.random.randrange(-2, LAST_FRAME + 3)]))

    def move(self, obj):
        """A change of frame would drop a move that keys override, so Bake or Clear comes next."""
        notes = self.notes[obj.name]
        if not obj.visible_get() or LOCATION[0] in notes.own_keys(bool(action_of(obj))):
            return
        if notes.baked_curves:
            go_to(1)
        obj.location = notes.location = self.free_place()
        if notes.baked_curves:
            self.random.choice([self.bake, self.clear])()

    def nudge_mid_flight(self, obj):
        if obj.visible_get() and len(self.notes[obj.name].baked_curves) == 3:
            go_to(7)
            obj.location = self.free_place()
            self.random.choice([self.bake, self.clear, self.change_frame])()

    def key_other(self, obj):
        if self.edits_a_baked_twin(obj):
            return
        frame, value = self.random.randrange(1, LAST_FRAME), self.number()
        obj.color[0] = value
        obj.keyframe_insert("color", index=0, frame=frame)
        for notes in self.sharing(obj):
            notes.shown.setdefault(("color", 0), {})[frame] = value

    def key_location(self, obj):
        """Up to three keys on a baked curve: more would count as reworking it."""
        if not self.can_edit(obj) or len(self.notes[obj.name].shown.get(LOCATION[0], ())) == 3:
            return
        frame = self.random.choice([1, self.random.randrange(1, LAST_FRAME + 3)])
        obj.location = self.free_place()
        obj.keyframe_insert("location", frame=frame)
        for notes in self.sharing(obj):
            for name in LOCATION:
                notes.shown.setdefault(name, {})[frame] = dict(keys(obj)[name])[frame]  # keying over a key rounds
            if not notes.plays_bake:
                notes.location = None
        self.change_frame()

    def untouched_curves(self, obj):
        notes = self.notes[obj.name]
        is_untouched = notes.plays_bake and LOCATION[0] not in notes.shown
        return [curve for curve in curves.playing(obj) if is_untouched and curve.data_path in POSE_PATHS]

    def delete_baked_keys(self, obj):
        first = self.random.randrange(1, LAST_FRAME)
        for curve in self.untouched_curves(obj):
            for index in reversed(range(len(curve.keyframe_points))):
                if first <= curve.keyframe_points[index].co[0] < first + 4 and len(curve.keyframe_points) > 1:
                    curve.keyframe_points.remove(curve.keyframe_points[index])

    def delete_baked_curve(self, obj):
        path = self.random.choice(["location", "rotation_euler"])
        for curve in [curve for curve in self.untouched_curves(obj) if curve.data_path == path]:
            for notes in self.sharing(obj):
                notes.baked_curves.discard(curves.name_of(curve))
            curves.editable(action_of(obj), curves.slot_handle(obj.animation_data))[0].remove(curve)

    def clear_keyframes(self, obj):
        if self.can_edit(obj) and action_of(obj):
            for notes in self.sharing(obj):
                notes.shown, notes.baked_curves = {}, set()
            clear_keyframes(obj)
            self.notes[obj.name].plays_bake &= bool(action_of(obj))  # before 4.4 the empty action is unlinked

    def assign_action(self, obj):
        action = bpy.data.actions.new("Mine")
        curves.assign(obj, action, curves.editable(action)[1])
        notes = self.notes[obj.name]
        notes.shown, notes.plays_bake, notes.baked_curves = {}, False, set()
        self.key_other(obj)

    def unlink_bake(self, obj):
        notes = self.notes[obj.name]
        if notes.plays_bake:
            if self.random.random() < 0.5:
                obj.animation_data.action = None
            else:
                obj.animation_data_clear()
            notes.shown, notes.plays_bake, notes.baked_curves = {}, False, set()

    def change_role(self, obj):
        obj.koma.role = self.random.choice(["ACTIVE", "PASSIVE", "NONE"]) if obj.koma.role == "ACTIVE" else "ACTIVE"

    def duplicate(self, obj):
        if obj.visible_get() and len(self.notes) < MOST_BODIES:
            is_linked = self.random.random() < 0.5
            select(obj)
            bpy.ops.object.duplicate(linked=is_linked)
            self.welcome(bpy.context.object, self.notes[obj.name], is_linked)

    def welcome(self, obj, original, is_linked=False):
        obj.koma.groups = [False] * 20  # it is inside the original
        self.notes[obj.name] = notes = deepcopy(original)
        if not is_linked:
            notes.family = f"step {len(self.done)}"

    def hide(self, obj):
        if self.random.random() < 0.5 or obj.hide_viewport:
            obj.hide_viewport = not obj.hide_viewport
        elif obj.name in bpy.context.view_layer.objects:
            obj.hide_set(not obj.hide_get())

    def exclude(self, obj):
        layers = bpy.context.view_layer.layer_collection.children
        if obj.name in self.scene.collection.objects:
            collection = bpy.data.collections.new("Aside")
            self.scene.collection.children.link(collection)
            collection.objects.link(obj)
            self.scene.collection.objects.unlink(obj)
        for layer in layers:
            if obj.name in layer.collection.objects:
                layer.exclude = not layer.exclude

    def switch_scene(self, _):
        if len(bpy.data.scenes) == 1:
            bpy.ops.scene.new(type="LINK_COPY")
        else:
            bpy.context.window.scene = next(scene for scene in bpy.data.scenes if scene != self.scene)

    def append(self, obj):
        if len(self.notes) < MOST_BODIES:
            path, original = str(self.folder / f"library {len(self.done)}.blend"), self.notes[obj.name]
            bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
            self.change_frame()
            with bpy.data.libraries.load(path) as (_, loaded):
                loaded.objects = [obj.name]
            self.scene.collection.objects.link(loaded.objects[0])
            self.welcome(loaded.objects[0], original)

    def undo(self, obj):
        before = deepcopy(self.notes)
        bpy.ops.ed.undo_push()
        self.random.choice([self.bake, self.clear, self.clear_keyframes, self.key_other])(obj)
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
        if self.random.random() < 0.3:
            bpy.ops.ed.redo()
        else:
            self.notes = before

    def reload(self, _):
        reopen(self.folder)

    def rename(self, obj):
        notes = self.notes.pop(obj.name)
        obj.name = f"Step {len(self.done)}"
        self.notes[obj.name] = notes

    def delete(self, obj):
        if len(self.notes) > 2:
            del self.notes[obj.name]
            bpy.data.objects.remove(obj)


def everything():
    objects = {
        obj.name: (obj.location[:], obj.rotation_euler[:], action_of(obj), obj.koma_before_bake.action)
        for obj in bpy.data.objects
    }
    return objects, {action.name: action_keys(action) for action in bpy.data.actions if action.users}


def action_keys(action):
    handles = [slot.handle for slot in action.slots] if curves.HAS_SLOTS else [curves.BEFORE_SLOTS]
    found = ((handle, curve) for handle in handles for curve in curves.in_slot(action, handle))
    return {(handle, *curves.name_of(c)): [point.co[:] for point in c.keyframe_points] for handle, c in found}
