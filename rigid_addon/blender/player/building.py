"""A run -> the data-blocks of takes. Nothing in the scene changes until one is shown."""

from collections.abc import Iterator
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import ID, Collection, Mesh, NodeTree, Object

from ...core.inputs.checks import Floats, Indices
from .. import attributes
from ..attributes import Attribute
from ..jobs import Job, Progress
from . import SETTLED, marked, needs_stand_in, nodes
from .figures import WHOLE, Figures, Look, Showing
from .rows import Rows, Run

Block = TypeVar("Block", bound=ID)

STAGE = "Storing poses"
ROWS_A_PAGE = 2**21  # about. The nodes count rows in floats, which are exact up to 2²⁴.
EVER = 1e9  # frames
INSTANT = 1 / 64  # frames; Blender merges keys that are much closer

# Custom properties of a take. They are stored in files, so their names are fixed.
DIGEST = "koma_digest"  # as in Showing. Only a take of settled poses has it.
BAKED_DIGEST = "koma_baked_digest"  # the same, of any other take
OBJECT_MATRIX = "koma_object_matrix"  # as in Showing, by rows; empty for None


class Builder:
    """Each data-block that it makes is added to `scraps`, for the caller to remove if it is left unused."""

    def __init__(self, run: Run, unit: float, first_frame: int, fps: float, scraps: list[ID]) -> None:
        self._run, self._unit, self._first_frame, self._fps, self._scraps = run, unit, first_frame, fps, scraps
        self._page: NodeTree | None = None

    def take(self, obj: Object, showing: Showing) -> Job[NodeTree]:
        name, tables, figures = f"Koma {showing.name}", [], showing.figures
        sources = np.where(figures.parts == WHOLE, WHOLE, figures.look_numbers)
        for source in np.unique(sources).tolist():
            numbers = np.flatnonzero(sources == source)
            tables += yield from self._pages(name, showing, numbers[figures.bodies[numbers].argsort(kind="stable")])
        self._page = self._page or self._kept(nodes.page_group())
        into_object = self._into_object(obj, showing)
        whole_until = float(self._lifetimes(showing.bodies[:1])[0, 1]) if showing.is_single else None
        tree = self._kept(
            nodes.take_group(name, self._page, tables, into_object, showing.keeps_own_geometry, whole_until)
        )
        tree[OBJECT_MATRIX] = [] if showing.matrix is None else showing.matrix.ravel().tolist()
        tree[DIGEST if self._run.is_still else BAKED_DIGEST] = showing.digest
        if showing.settled and not self._run.is_still:
            tree[SETTLED] = showing.settled
        return tree

    def _into_object(self, obj: Object, showing: Showing) -> Any:
        """As `nodes.take_group` wants it. A stand-in cannot ask the empty that shows it for its pose, but a twin."""
        if showing.matrix is not None:
            return np.linalg.pinv(showing.matrix)
        if not needs_stand_in(obj):
            return None
        twin = self._kept(bpy.data.objects.new(f"Koma {showing.name} Pose", None))
        twin.constraints.new("COPY_TRANSFORMS").target = obj
        return twin

    def _pages(self, name: str, showing: Showing, numbers: Indices) -> Job[list[tuple[Object, Object]]]:
        """For some figures, in order of their bodies, which are either all whole or all parts of one look."""
        figures = showing.figures.chosen(numbers)
        bodies, places = np.unique(figures.bodies, return_inverse=True)
        rows = Rows(
            self._run, showing.bodies[bodies], showing.centers[bodies], self._unit, self._first_frame, self._fps
        )
        yield from (Progress(STAGE, 0.0) for _ in rows.find_spans())
        looks, look_numbers = yield from self._looks(name, figures)
        group = self._kept(nodes.figures_group(f"{name} Figures", looks))
        matrices = figures.matrices.copy()
        matrices[:, :3, 3] -= showing.centers[figures.bodies] / self._unit
        lifetimes = self._lifetimes(showing.bodies[figures.bodies])
        counts = rows.last - rows.first + 1
        first_rows = counts.cumsum() - counts
        columns = figures.attributes | {
            nodes.LOOK: Attribute("INT", look_numbers),
            nodes.NUMBER: Attribute("INT", numbers),
            nodes.BODY: Attribute("INT", showing.numbers[figures.bodies]),
            nodes.MATRIX: Attribute("FLOAT4X4", matrices),
            nodes.FIRST_FRAME: Attribute("INT", rows.first[places] + self._first_frame),
            nodes.LAST_FRAME: Attribute("INT", rows.last[places] + self._first_frame),
            nodes.ARRIVAL: Attribute("FLOAT", lifetimes[:, 0]),
            nodes.DEPARTURE: Attribute("FLOAT", lifetimes[:, 1]),
        }
        tables = []
        for page in _ranges(first_rows // ROWS_A_PAGE):
            on_page, progress = (
                slice(*places.searchsorted((page.start, page.stop))),
                Progress(STAGE, page.start / len(bodies)),
            )
            for table in rows.table(page):  # noqa: B007
                yield progress
            own = {name: each.rows(on_page) for name, each in columns.items()}
            own[nodes.FIRST_ROW] = Attribute("INT", first_rows[places[on_page]] - first_rows[page.start])
            figures_table = yield from self._table(f"{name} Figures", own, progress)
            figures_table.modifiers.new("Figures", "NODES").node_group = group
            tables.append((figures_table, (yield from self._table(f"{name} Rows", table, progress))))
        return tables

    def _lifetimes(self, bodies: Indices) -> Floats:
        """In the scene's frames. What happens just after a frame must not be rounded to it."""
        frames = np.ceil(self._run.lifetimes[bodies] / INSTANT) * INSTANT
        return np.where(frames > 0, frames + self._first_frame, -EVER).clip(max=EVER)

    def _looks(self, name: str, figures: Figures) -> Job[tuple[Collection | Object, Indices]]:
        """What the figures pick from, and each one's pick."""
        if figures.parts[0] != WHOLE:
            return self._holder(f"{name} Parts", figures.looks[figures.look_numbers[0]]), figures.parts
        used, picks = np.unique(figures.look_numbers, return_inverse=True)
        collection = self._kept(bpy.data.collections.new(f"{name} Meshes"))
        for place, number in enumerate(used.tolist()):
            yield Progress(STAGE, 0.0)
            collection.objects.link(self._holder(f"Koma {place:06}", figures.looks[number]))  # nodes go by name
        return collection, picks

    def _holder(self, name: str, look: Look) -> Object:
        obj = self._kept(bpy.data.objects.new(name, look.mesh))
        obj.color, obj.pass_index = look.color, look.pass_index
        return obj

    def _table(self, name: str, columns: dict[str, Attribute], progress: Progress) -> Job[Object]:
        """An object that is in no scene, with a vertex for each row."""
        mesh: Mesh = self._kept(bpy.data.meshes.new(name))
        mesh.vertices.add(len(next(iter(columns.values())).values))
        for attribute_name, attribute in columns.items():
            yield progress
            attributes.write(mesh, attribute_name, attribute)
        return self._kept(bpy.data.objects.new(name, mesh))

    def _kept(self, block: Block) -> Block:
        self._scraps.append(marked(block))
        return block


def _ranges(labels: Indices) -> Iterator[slice]:
    """The runs of equal ones."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1)).tolist()
    return map(slice, starts, [*starts[1:], len(labels)])
