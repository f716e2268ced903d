"""Plays many bodies from one object, with a modifier of stock nodes that needs no add-on.

A take is one node group, from which all else hangs: a copy of each mesh that it shows, and tables of poses.
"""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, NodeTree, Object

# Custom properties. They are stored in files, so their names are fixed.
MARK = "koma_player"  # of every data-block that belongs to a take
SETTLED = "koma_settled"  # of a take: the take of settled poses that it starts from, and that Clear goes back to
OWN_COLLECTION = "koma_own_collection"  # of a stand-in collection: the one that the empty showed before


def is_part_of_a_take(block: ID | None) -> bool:
    return block is not None and block.get(MARK) is not None


def is_player(modifier: Any) -> bool:
    return modifier.type == "NODES" and is_part_of_a_take(modifier.node_group)


def modifier_of(obj: Object) -> Any:
    """None if it plays no take. An empty has no modifiers, so it shows a collection with a stand-in that has."""
    stand_ins = obj.instance_collection.objects if is_part_of_a_take(obj.instance_collection) else ()
    return next((each for holder in (obj, *stand_ins) for each in holder.modifiers if is_player(each)), None)


def own_modifiers(obj: Object) -> list[Any]:
    return [modifier for modifier in obj.modifiers if not is_player(modifier)]


def own_collection(obj: Object) -> Any:
    """The one that it would show without its take."""
    collection = obj.instance_collection
    return collection.get(OWN_COLLECTION) if is_part_of_a_take(collection) else collection


def shown(obj: Object) -> NodeTree | None:
    modifier = modifier_of(obj)
    return modifier.node_group if modifier else None


def show(obj: Object, tree: NodeTree | None) -> None:
    """Replaces the object's take. What this leaves unused stays until `remove_unused`."""
    if tree == shown(obj):
        return
    if is_part_of_a_take(obj.instance_collection):
        obj.instance_collection = own_collection(obj)
    for modifier in list(filter(is_player, obj.modifiers)):
        obj.modifiers.remove(modifier)
    if tree:
        holder = _stand_in_for(obj) if needs_stand_in(obj) else obj
        modifier = holder.modifiers.new("Koma", "NODES")
        modifier.node_group, modifier.use_pin_to_last, modifier.show_in_editmode = tree, True, False
        holder.modifiers.move(holder.modifiers.find(modifier.name), len(holder.modifiers) - 1)


def needs_stand_in(obj: Object) -> bool:
    return obj.type == "EMPTY" and not own_modifiers(obj)


def _stand_in_for(empty: Object) -> Object:
    collection = marked(bpy.data.collections.new(f"Koma {empty.name}"))
    stand_in = marked(bpy.data.objects.new(collection.name, marked(bpy.data.meshes.new(collection.name))))
    collection.objects.link(stand_in)
    collection[OWN_COLLECTION], empty.instance_collection = empty.instance_collection, collection
    return stand_in


def players(objects: Iterable[Object]) -> list[Object]:
    """Those that show a take of this file's."""
    return [obj for obj in objects if modifier_of(obj) and obj.is_editable and not obj.override_library]


def clear(objects: Iterable[Object]) -> int:
    """Takes each a step back: from its bake to the settled poses that it began in, if any. Returns how many."""
    playing = players(objects)
    for obj in playing:
        show(obj, shown(obj).get(SETTLED))
    remove_unused()
    return len(playing)


def marked(block: Any) -> Any:
    block[MARK] = True
    return block


def remove_unused(scraps: Iterable[ID] = ()) -> None:
    """The takes that nothing plays or keeps, and all that only they use. `scraps` were made for a take."""
    suspects: set[ID] = {*scraps, *filter(is_part_of_a_take, (*bpy.data.node_groups, *bpy.data.collections))}
    while unused := {block for block in suspects if not block.users and block.is_editable}:
        suspects = (suspects | {part for block in unused for part in parts_of(block)}) - unused
        bpy.data.batch_remove(unused)


def parts_of(block: Any) -> list[ID]:
    """The data-blocks of a take that one of them refers to."""
    if isinstance(block, NodeTree):
        parts = [getattr(node, "node_tree", None) for node in block.nodes]
        parts += (
            each.default_value for node in block.nodes for each in node.inputs if each.type in ("OBJECT", "COLLECTION")
        )
    elif isinstance(block, Object):
        parts = [block.data, *(modifier.node_group for modifier in block.modifiers if is_player(modifier))]
    else:
        parts = list(getattr(block, "objects", ()))
    return list(filter(is_part_of_a_take, parts))
