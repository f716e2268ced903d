"""Lanes, colours and batches, against what each promises to the sweeps."""

import itertools

import numpy as np
import pytest
from core_scenes import Z, cube, floor
from stage_tools import Stages

from rigid_addon.core import Body
from rigid_addon.core.compiled.formulas import LANES
from rigid_addon.core.compiled.lists import view


@pytest.fixture(scope="module", params=[0, 1])
def heap(request):
    """The tables of the problem of 900 stacked cubes, which were added in no order, and the stages that own them."""
    cells = np.random.default_rng(request.param).permutation(list(itertools.product(range(15), range(15), range(4))))
    stages = Stages(*(Body(cube(0.1), 0.1 * cell + 0.05 * Z) for cell in cells), floor(), gravity=9.81)
    stages.step()
    problem = stages.largest_workspace()["problem"][None]
    return {name: view(problem[name]) for name in ("edges", "edge_in_lane", "colour_ends", "batches")}, stages


def movers_in(tables, first, last):
    numbers = tables["edge_in_lane"][first * LANES : last * LANES]
    edges = tables["edges"][numbers[numbers >= 0]]
    return [slot for slot in (*edges["a"], *edges["b"]) if slot >= 0]


def test_every_contact_has_one_lane_and_a_colour_has_no_body_twice(heap):
    tables, _ = heap
    assert sorted(number for number in tables["edge_in_lane"] if number >= 0) == list(range(len(tables["edges"])))
    for first, end in enumerate(tables["colour_ends"]):
        movers = movers_in(tables, first, end)
        assert len(set(movers)) == len(movers) > 0


def test_batches_of_one_height_share_no_body(heap):
    tables, _ = heap
    batches = tables["batches"]
    assert len(batches) >= 7
    for height in range(len(batches).bit_length()):
        level = batches[2**height - 1 :: 2 ** (height + 1)]
        held = [set(movers_in(tables, batch["first"], batch["last"])) for batch in level]
        assert len(set().union(*held)) == sum(map(len, held))


def test_most_contacts_are_in_leaves_of_like_size_however_the_bodies_were_numbered(heap):
    tables, _ = heap
    sizes = tables["batches"]["last"] - tables["batches"]["first"]
    assert sizes[::2].sum() > 0.6 * sizes.sum()
    assert sizes[::2].max() < 2 * sizes[::2].min()
