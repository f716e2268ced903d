"""Orders that follow from what things are, and not from their names or from when they were added.

Rounding depends on the order of work, and a chaotic take depends on rounding.
"""

import dataclasses
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ..animation import Keyed, Track
from ..body import Body
from ..field import Field
from ..inputs.checks import Indices
from ..joint import Joint
from ..shape import Shape

NOT_PHYSICAL = ("name", "body_a", "body_b")


def body_order(bodies: Sequence[Body], joints: Sequence[Joint], ends: Sequence[tuple[int, int]]) -> list[int]:
    """By start position. Bodies that share one go by all else that they are, and then by their joints."""
    holds: dict[int, list[tuple[Joint, int, int]]] = {}
    for joint, (a, b) in zip(joints, ends):
        holds.setdefault(a, []).append((joint, 0, b))
        holds.setdefault(b, []).append((joint, 1, a))

    def particulars(index: int) -> Any:
        held_by = (
            (_facts(joint), side, bodies[other].position if other >= 0 else ())
            for joint, side, other in holds.get(index, ())
        )
        return _facts(bodies[index]), sorted(held_by)

    return _order([body.position for body in bodies], particulars)


def joint_order(joints: Sequence[Joint], ends: Sequence[tuple[int, int]], order_of_bodies: Indices) -> list[int]:
    """By their bodies, of which the world is the last."""
    ranks = [*order_of_bodies.argsort().tolist(), len(order_of_bodies)]
    keys = [(ranks[a], ranks[b], joint.position, joint.kind) for joint, (a, b) in zip(joints, ends)]
    return _order(keys, lambda index: _facts(joints[index]))


def sorted_fields(fields: Sequence[Field]) -> list[Field]:
    return sorted(fields, key=_facts)


def _order(keys: Sequence[Any], tie_break: Callable[[int], Any]) -> list[int]:
    """The tie-break is dear, so it is worked out only for ties."""
    order: list[int] = []
    for _, group in groupby(sorted(range(len(keys)), key=keys.__getitem__), keys.__getitem__):
        tied = list(group)
        order += sorted(tied, key=tie_break) if len(tied) > 1 else tied
    return order


def _facts(value: Any) -> tuple[str, Any]:
    """All that is physical about a value, in a form that can be compared with that of any other."""
    if dataclasses.is_dataclass(value):
        parts = [getattr(value, each.name) for each in dataclasses.fields(value) if each.name not in NOT_PHYSICAL]
    elif isinstance(value, Shape):
        parts = [value.kind, value.vertices, value.triangles]
    elif isinstance(value, Keyed | Track):
        parts = list(vars(value).values())
    elif isinstance(value, tuple | list):
        parts = list(value)
    elif isinstance(value, str | None):
        return "word", value or ""
    else:
        return "numbers", np.asarray(value, float).tobytes()
    return "parts", [_facts(part) for part in parts]
