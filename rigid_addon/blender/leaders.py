"""Which active body moves an object, through parents, bones and constraints."""

from collections.abc import Iterator

from bpy.types import Object

from .constraints import can_move
from .dependencies import targets

Link = tuple[Object, str]  # an object, or one of its bones


class Leaders:
    """Answers are remembered, since the bodies of a rig or a chain share most of their way up."""

    def __init__(self, active: set[Object]) -> None:
        self._active = active
        self._leaders: dict[Link, Object | None] = {}
        self._carriers: dict[Object, Object | None] = {}

    def of(self, obj: Object) -> Object | None:
        """Any but itself."""
        return next(filter(None, map(self._search, (*_parent_of(obj, ""), *_targets_of(obj, "")))), None)

    def carrier(self, obj: Object) -> Object | None:
        """The nearest among its ancestors."""
        line = [obj]
        while (last := line[-1]) not in self._carriers and last.parent and last.parent not in self._active:
            line.append(last.parent)
        self._carriers |= dict.fromkeys(line, self._carriers.get(last, last.parent))
        return self._carriers[obj]

    def through_parent(self, obj: Object) -> Object | None:
        """One that a constraint ties its parent to, if it has no carrier."""
        return None if self.carrier(obj) else next(map(self._search, _parent_of(obj, "")), None)

    def _search(self, start: Link) -> Object | None:
        came_from: dict[Link, Link] = {start: start}
        waiting = [start]
        while waiting:
            link = waiting.pop()
            if leader := link[0] if link[0] in self._active else self._leaders.get(link):
                while link != start:
                    self._leaders[link := came_from[link]] = leader
                return leader
            if link not in self._leaders:
                new = [other for other in (*_parent_of(*link), *_targets_of(*link)) if other not in came_from]
                came_from |= dict.fromkeys(new, link)
                waiting += new
        self._leaders |= dict.fromkeys(came_from)
        return None


def _parent_of(obj: Object, bone_name: str) -> Iterator[Link]:
    if bone_name:
        bone = obj.pose and obj.pose.bones.get(bone_name)
        yield obj, bone.parent.name if bone and bone.parent else ""
    elif obj.parent:
        yield obj.parent, obj.parent_bone if obj.parent_type == "BONE" else ""


def _targets_of(obj: Object, bone_name: str) -> Iterator[Link]:
    owner = obj.pose and obj.pose.bones.get(bone_name) if bone_name else obj
    for constraint in filter(can_move, owner.constraints if owner else ()):
        tied = (target for target in targets(constraint) if isinstance(target, Object))
        yield from ((target, getattr(constraint, "subtarget", "")) for target in tied)
