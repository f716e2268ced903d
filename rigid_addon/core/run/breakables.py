"""Which of a run's bodies can break, and each one as a solid to be cut."""

import numpy as np
from manifold3d import Manifold

from ..breaking.breakable import Breakable, bearable_energy
from ..breaking.fragment import Fragment, cutter
from ..breaking.whole import Trim, Uncuttable, whole_of
from ..fracture import Fracture
from ..inputs.checks import Floats, Indices
from ..math import quaternions
from ..shape import Shape
from ..state.bodies import ABSENT, FAILED
from .background import Work
from .driver import Driver


class Breakables:
    """A world's own body becomes a Breakable only when it is struck, since a crowd may have very many."""

    def __init__(self, driver: Driver) -> None:
        self._driver, roster = driver, driver.roster
        self._groups = [(body.fracture, slice(i, i + 1)) for i, body in enumerate(roster.singles) if body.fracture]
        self._groups += [(crowd.fracture, span) for crowd, span in roster.spans() if crowd.fracture]
        self._wholes: dict[Shape, tuple[Fragment, Trim]] = {}
        self._known: dict[int, Breakable] = {}
        self.unbreakable: dict[int, str] = {}  # the cause, by body

    def __bool__(self) -> bool:
        return len(self._groups) > 0

    def prepare(self) -> Work[None]:
        """Tells the engine what each can bear."""
        roster = self._driver.roster
        for fracture, span in self._groups:
            numbers = roster.rows["shape"][span]
            for number in np.unique(numbers).tolist():
                bodies = span.start + np.flatnonzero(numbers == number)
                try:
                    self._arm(fracture, bodies, roster.shapes[number])
                except Uncuttable as cause:
                    self.unbreakable |= dict.fromkeys(bodies.tolist(), str(cause))
                yield None

    def _arm(self, fracture: Fracture, bodies: Indices, shape: Shape) -> None:
        roster, models = self._driver.roster, self._driver.engine.bodies
        if bodies[0] < len(roster.singles) and roster.singles[bodies[0]].deformation:
            raise Uncuttable("it deforms")
        if self._driver.rooms[bodies[0]]:
            raise Uncuttable("bodies start inside it, so its walls have no thickness")
        if shape not in self._wholes:
            self._wholes[shape] = whole_of(shape)
        mesh, scales = self._wholes[shape][0], roster.rows["scale"][bodies]
        volumes, areas = mesh.mass.volume * scales**3, mesh.areas.sum() * scales**2
        models["bearable_energy"][bodies] = bearable_energy(fracture, volumes, areas, fracture.pieces)
        models["bearable_speed"][bodies] = fracture.bearable_speed

    def __setitem__(self, body: int, piece: Breakable) -> None:
        self._known[body] = piece

    def __getitem__(self, body: int) -> Breakable:
        if body not in self._known:
            roster = self._driver.roster
            fracture, span = next(group for group in self._groups if group[1].start <= body < group[1].stop)
            (mesh, trim), scale = self._wholes[roster.shape_of(body)], roster.rows["scale"][body]
            mesh = Fragment(mesh.vertices * scale, mesh.triangles, mesh.sources)
            longest = mesh.mass.axes[:, np.ptp(mesh.vertices @ mesh.mass.axes, axis=0).argmax()]
            grain = longest if fracture.grain is None else np.divide(fracture.grain, np.linalg.norm(fracture.grain))
            trim, zone = Trim(trim.corners * scale, trim.sources), self._zone(fracture, body)
            self._known[body] = Breakable(
                fracture, mesh, trim, fracture.pieces, zone, grain, body - span.start, mesh.mass.volume
            )
        return self._known[body]

    def _zone(self, fracture: Fracture, body: int) -> Manifold | None:
        if fracture.zone is None:
            return None
        (vertices, triangles), (positions, rotations) = map(np.asarray, fracture.zone), self._driver.first_poses
        own = quaternions.rotate(quaternions.inverse(rotations[body]), vertices - positions[body])
        return cutter(np.ascontiguousarray(own), triangles)

    def surroundings(self, body: int) -> Floats:
        """The corners (n, 3, 3) of the triangles of the other passive bodies near one, in its mesh's axes."""
        driver = self._driver
        roster, models, states = driver.roster, driver.engine.bodies, driver.engine.states
        is_near = np.linalg.norm(states["position"] - states["position"][body], axis=1) < 1.01 * (
            models["radius"] + models["radius"][body]
        )
        is_near &= (models["mass"] == 0) & ~np.isin(states["mode"], (ABSENT, FAILED))
        corners = [np.empty((0, 3, 3))]
        for other in np.setdiff1d(np.flatnonzero(is_near), body).tolist():
            if roster.roots[other] == other:
                vertices, triangles = roster.vertices_of(other, driver.frame), roster.shape_of(other).triangles
            else:
                mesh = self._known[other].mesh
                vertices, triangles = (mesh.vertices - roster.centers[other]) @ roster.axes[other], mesh.triangles
            offsets = (
                states["position"][other]
                - states["position"][body]
                + quaternions.rotate(states["rotation"][other], vertices)
            )
            own = quaternions.rotate(quaternions.inverse(states["rotation"][body]), offsets)
            corners.append((own @ roster.axes[body].T + roster.centers[body])[triangles])
        return np.concatenate(corners)
