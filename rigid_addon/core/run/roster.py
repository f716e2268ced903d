"""Every body of a world as a row of one table: the single bodies, each crowd's, and then any pieces."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..animation import Keyed
from ..body import Body
from ..crowd import ROW, SETTINGS, Crowd, Rows, setting_at
from ..geometry.mass import MassProperties
from ..inputs.checks import Flags, Floats, Indices
from ..math import quaternions
from ..shape import Shape

EVERY = slice(None)


class Keys(NamedTuple):
    """The tracks of some bodies that are keyed at the same frames."""

    bodies: Indices
    frames: Floats
    positions: Floats  # (frames, bodies, 3)
    rotations: Floats


class Roster:
    """Also says where each body's own frame lies within its mesh.

    Users place a mesh by its origin. The engine knows only the body frame: the centre of mass and the principal axes.
    """

    def __init__(self, singles: Sequence[Body], crowds: Sequence[Crowd]) -> None:
        self.singles, self.crowds = singles, crowds
        every_shape = [*(body.shape for body in singles), *(shape for crowd in crowds for shape in crowd.shapes)]
        numbers = {shape: number for number, shape in enumerate(dict.fromkeys(every_shape))}
        self.shapes: list[Shape] = list(numbers)
        rows, self._keyed_singles = _rows_of(singles, numbers)
        self.rows: Rows = np.concatenate([rows, *(crowd.rows for crowd in crowds)])
        for crowd, span in self.spans():
            self.rows["shape"][span] = np.array([numbers[shape] for shape in crowd.shapes])[crowd.rows["shape"]]
        scales = self.rows["scale"]
        self.volumes = self._gathered("volume") * scales**3
        self.centers = self._gathered("center_of_mass", 3) * scales[:, None]
        self.moments = self._gathered("principal_moments", 3) * scales[:, None] ** 2  # per kg
        self.axes = self._gathered("principal_axes", 3, 3)
        self.turns = quaternions.from_matrices(self.axes)
        self.roots: Indices = np.arange(len(self.rows))  # the world's own body that each is, or was part of

    def add_pieces(self, parents: Indices, frames: Sequence[MassProperties]) -> None:
        """They have their parents' settings, and their own frames within the same meshes."""
        self.rows, self.roots = np.append(self.rows, self.rows[parents]), np.append(self.roots, self.roots[parents])
        self.volumes = np.concatenate((self.volumes, [frame.volume for frame in frames]))
        self.centers = np.concatenate((self.centers, [frame.center for frame in frames]))
        self.moments = np.concatenate((self.moments, [frame.moments for frame in frames]))
        self.axes = np.concatenate((self.axes, [frame.axes for frame in frames]))
        self.turns = np.concatenate((self.turns, quaternions.from_matrices(self.axes[-len(frames) :])))

    def frame_of(self, body: int) -> MassProperties:
        return MassProperties(self.volumes[body], self.centers[body], self.moments[body], self.axes[body])

    def __len__(self) -> int:
        return len(self.rows)

    def spans(self) -> Iterator[tuple[Crowd, slice]]:
        first = len(self.singles)
        for crowd in self.crowds:
            yield crowd, slice(first, first + len(crowd))
            first += len(crowd)

    def names(self) -> NDArray[np.str_]:
        names = np.array([body.name for body in self.singles] + [crowd.name for crowd in self.crowds], np.str_)
        return names.repeat([1] * len(self.singles) + [len(crowd) for crowd in self.crowds])[self.roots]

    def tracks(self) -> Iterator[Keys]:
        for index, body in enumerate(self.singles):
            if track := body.track:
                yield Keys(np.array([index]), track.frames, track.positions[:, None], track.rotations[:, None])
        for crowd, span in self.spans():
            if crowd.keys:
                yield Keys(np.arange(span.start, span.stop), *crowd.keys)

    def keyed(self) -> list[tuple[str, Keyed, slice]]:
        """Each keyed setting: its name, its keys and its bodies."""
        of_crowds = [(name, setting, span) for crowd, span in self.spans() for name, setting in crowd.keyed.items()]
        return self._keyed_singles + of_crowds

    def ever_has(self, *names: str) -> Flags:
        """The bodies for which any of these settings is keyed, or is not at its default."""
        found = np.any([self.rows[name] != SETTINGS[name][0] for name in names], axis=0)
        for name, _, span in self.keyed():
            found[span] |= name in names
        return np.asarray(found)

    def standing(self, bodies: Indices) -> Keys:
        """Tracks that keep them in their starting poses."""
        return Keys(bodies, np.zeros(1), self.rows["position"][None, bodies], self.rows["rotation"][None, bodies])

    def deforming(self) -> list[int]:
        return [index for index, body in enumerate(self.singles) if body.deformation]

    def shape_of(self, body: int) -> Shape:
        return self.shapes[self.rows["shape"][body]]

    def vertices_of(self, body: int, frame: float) -> Floats:
        """Of its mesh at a frame, in the body frame."""
        shape, deformation = self.shape_of(body), self.singles[body].deformation if body < len(self.singles) else None
        vertices = deformation.at(frame) if deformation else shape.vertices
        return np.asarray((vertices - shape.center_of_mass) @ shape.principal_axes * self.rows["scale"][body])

    def from_mesh(self, positions: Floats, rotations: Floats, which: Any = EVERY) -> tuple[Floats, Floats]:
        """Poses of the body frames, from those of the meshes."""
        centers = positions + quaternions.rotate(rotations, self.centers[which])
        return centers, quaternions.multiply(rotations, self.turns[which])

    def to_mesh(self, positions: Floats, rotations: Floats, which: Indices) -> tuple[Floats, Floats]:
        """Poses of the meshes, from those of the body frames."""
        rotations = quaternions.multiply(rotations, quaternions.inverse(self.turns.take(which, axis=0)))
        return positions - quaternions.rotate(rotations, self.centers.take(which, axis=0)), rotations

    def _gathered(self, name: str, *size: int) -> Floats:
        by_shape = np.array([getattr(shape, name) for shape in self.shapes], float).reshape(-1, *size)
        return np.asarray(by_shape[self.rows["shape"]])


def _rows_of(bodies: Sequence[Body], numbers: dict[Shape, int]) -> tuple[Rows, list[tuple[str, Keyed, slice]]]:
    """Also returns their keyed settings. It goes by columns, in which numpy is quick and keys are rare."""
    rows, keyed = np.zeros(len(bodies), ROW), []
    if bodies:
        rows["shape"], rows["scale"] = [numbers[body.shape] for body in bodies], 1
        for name in "position", "rotation", *SETTINGS:
            column = list(map(attrgetter(name), bodies))
            if any(issubclass(kind, Keyed) for kind in set(map(type, column))):
                keyed += [(name, each, slice(i, i + 1)) for i, each in enumerate(column) if isinstance(each, Keyed)]
                column = [setting_at(name, each, 0) for each in column]
            rows[name] = np.array(column, float)  # None is NaN
    return rows, keyed


def needed_colliders(singles: Sequence[Body], crowds: Sequence[Crowd]) -> list[tuple[Shape, bool]]:
    """Each shape that has to be prepared, and whether for an active body."""
    needed = [(body.shape, not body.passive) for body in singles if body.deformation is None]
    for crowd in crowds:
        keys = np.unique(2 * crowd.rows["shape"] + crowd.rows["passive"]).tolist()
        needed += ((crowd.shapes[key // 2], key % 2 == 0) for key in keys)
    return list(dict.fromkeys(needed))
