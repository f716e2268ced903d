"""Emitters -> pours."""

import numpy as np
from bpy.types import ID, Depsgraph, Object

from ...core import Pour
from .. import units
from ..dependencies import Changes
from ..findings import refusal
from ..jobs import Job, each
from ..player.figures import WHOLE, Figures
from ..roles import ancestors
from . import members, poses, shapes
from .bodies import BodyReader
from .fractures import SEVERAL_MESHES, fracture_of
from .instances import Instances, Looks
from .meshes import Surface, Surfaces, joined
from .settings import SettingsReader
from .timeline import Timeline


class PourReader:
    """The emitter is read as a passive body is. Each kind of body is an object of the collection, with its children."""

    keeps_own_geometry = False

    def __init__(self, obj: Object, depsgraph: Depsgraph, scraps: list[ID]) -> None:
        self.obj, self.scene, self.count = obj, depsgraph.scene, obj.koma.pour.count
        self._surfaces, self.looks = Surfaces(depsgraph), Looks(obj, scraps)
        surface = self._surfaces.of_body(obj)
        if len(surface.triangles) == 0:
            raise refusal(obj, "has no faces to pour from")
        if problem := poses.problem_with(obj) or surface.problem:
            raise refusal(obj, problem)
        self._emitter = BodyReader(obj, False, surface, [each[0] for each in poses.split([obj])], self.scene)
        self._settings = SettingsReader(obj, True, self.scene)
        self._kinds, self.notes = self._read_kinds(depsgraph), self.looks.notes
        self._fracture = fracture_of(obj, depsgraph)
        if self._fracture and any(len(shown) > 1 for _, shown, _ in self._kinds):
            self._fracture = None
            self.notes.append(SEVERAL_MESHES)

    def _read_kinds(self, depsgraph: Depsgraph) -> list[tuple[Object, Instances, Surface]]:
        """Each with the meshes that it shows and their surface, in its own axes. Names have no say in the order."""
        sources = set(self.obj.koma.pour.collection.all_objects) - {self.obj}
        families: dict[Object, list[Instances]] = {}
        for source in sorted(sources, key=lambda each: each.name_full):
            root = [each for each in (source, *ancestors(source)) if each in sources][-1]
            families.setdefault(root, []).append(members.shown_by(source, depsgraph, self.looks, True))
        kinds = []
        for root, family in families.items():
            if len(shown := Instances.joined(family)):
                if problem := poses.problem_with(root):
                    raise refusal(root, problem)
                shown = shown.placed(np.linalg.inv(poses.matrix_of(root))[None])
                is_own = abs(shown.matrices - np.eye(4)).max(axis=(1, 2)) < poses.ROUNDING
                shown.matrices[is_own] = np.eye(4)
                pieces = [self.looks.surfaces[n].transformed(m) for n, m in zip(shown.look_numbers, shown.matrices)]
                kinds.append((root, shown, joined(sorted(pieces, key=lambda piece: piece.digest))))
        if not kinds:
            raise refusal(
                self.obj, f'pours from the collection "{self.obj.koma.pour.collection.name}", which has no meshes'
            )
        return sorted(kinds, key=lambda kind: (kind[2].digest, kind[0].scale[:], kind[0].name))

    def watch(self, timeline: Timeline, changes: Changes) -> None:
        self._emitter.watch(timeline, changes, self._surfaces, ())
        self._settings.watch(timeline, changes)
        if timeline.last and self._settings.follows_itself:
            raise refusal(self.obj, "pours bodies that are to follow, but has no Target for them: choose one")

    def crowd(self, still: bool, _at_rest: bool) -> Job[tuple[Pour, Figures]]:
        obj, settings, emitter, unit = self.obj, self.obj.koma.pour, self._emitter, units.metres_per_unit(self.scene)
        roots, shown, surfaces = zip(*self._kinds)
        stretches = poses.split(roots)[2]
        made = yield from each(
            "Making shapes", range(len(roots)), lambda k: shapes.shape_from(obj, surfaces[k], stretches[k] * unit)
        )
        own = {name: value for name, value in self._settings.values(still, False).items() if name != "animated"}
        try:
            pour = Pour(
                made,
                settings.count,
                emitter.surface.vertices @ emitter.stretch.T * unit,
                emitter.surface.triangles,
                settings.frame_start - self.scene.frame_start,
                settings.frame_end - self.scene.frame_start,
                position=emitter.position * unit,
                rotation=emitter.rotation,
                size_spread=settings.size_spread,
                seed=settings.seed,
                name=obj.name,
                fracture=self._fracture,
                **emitter.motion(),
                target=self._settings.target(),
                **own,
            )
        except ValueError as error:
            raise refusal(obj, f"cannot pour: {str(error).rpartition(': ')[2]}") from None
        figures, bodies = [], []
        for kind, (own, stretch) in enumerate(zip(shown, stretches)):
            some = np.flatnonzero(pour.rows["shape"] == kind)
            sizes = np.tile(np.eye(4), (len(some), 1, 1))
            sizes[:, :3, :3] = pour.rows["scale"][some, None, None] * stretch
            figures.append(own.placed(sizes))
            bodies.append(some.repeat(len(own)))
        all_shown = Instances.joined(figures)
        looks = self.looks.copies, all_shown.look_numbers, np.full(len(all_shown), WHOLE)
        return pour, Figures(*looks, np.concatenate(bodies), all_shown.matrices, all_shown.attributes)
