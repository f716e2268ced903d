"""Disjoint sets, as a forest in a list or an array of parents. A set's root is its lowest member."""

from typing import Any

from ..compiled.decorators import kernel


@kernel
def separate_all(parents: Any) -> None:
    for item in range(len(parents)):
        parents[item] = item


@kernel
def root_of(parents: Any, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel
def unite(parents: Any, first: int, second: int) -> None:
    one, other = root_of(parents, first), root_of(parents, second)
    parents[max(one, other)] = min(one, other)
