"""Pieces take their parent's place in the engine: its pose, its motion, its material and its joints."""

from collections.abc import Sequence

import numpy as np

from ..breaking.breakable import Child, bearable_energy, nearest
from ..breaking.colliders import hulls_of, surface_of
from ..geometry.collider import Collider
from ..inputs.checks import Floats, Indices
from ..math import quaternions
from ..pipeline.engine import BodyTables
from ..state.bodies import DYNAMIC
from .assembly import MATERIAL, attach, launch, surface_velocities
from .background import Work
from .blows import inertias_of, rigid_motion
from .driver import Driver

Family = tuple[int, Sequence[Child]]  # a parent and its children


def succeed(driver: Driver, families: Sequence[Family]) -> Work[list[Indices]]:
    """Returns the bodies of each family's children."""
    roster, engine, first = driver.roster, driver.engine, len(driver.roster)
    sizes = [len(children) for _, children in families]
    parents, children = np.repeat([parent for parent, _ in families], sizes), [c for _, each in families for c in each]
    # What stays passive keeps its parent's frame, and so can keep its track.
    frames = [
        child.own.mesh.mass if child.clouds else roster.frame_of(parent) for parent, child in zip(parents, children)
    ]
    colliders: list[Collider] = []
    for child, frame in zip(children, frames):
        colliders.append(hulls_of(child.clouds, frame) if child.clouds else surface_of(child.own.shown(), frame))
        yield None
    roster.add_pieces(parents, frames)
    tables, bodies = BodyTables(len(children)), first + np.arange(len(children))
    poses = roster.to_mesh(engine.states["position"][parents], engine.states["rotation"][parents], parents)
    tables.states["position"], tables.states["rotation"] = roster.from_mesh(*poses, bodies)
    tables.bodies["surface_velocity"] = surface_velocities(roster, bodies)
    broods, heirs = np.split(np.arange(len(children)), np.cumsum(sizes)[:-1]), {}
    for family, rows in zip(families, broods):
        _endow(driver, family, tables, rows, first)
        heirs[family[0]] = -1 if family[1][0].clouds else first + int(rows[0])
        engine.wake(engine.neighbours(family[0]))
    driver.replace(heirs, parents, colliders, tables)
    for family, rows in zip(families, broods):
        _pass_on_joints(driver, family, first + rows)
    if tables.bodies["glue"].any():
        engine.let_glue_set(bodies)
    return [first + rows for rows in broods]


def _endow(driver: Driver, family: Family, tables: BodyTables, rows: Indices, first: int) -> None:
    (parent, children), roster, engine, models = family, driver.roster, driver.engine, tables.bodies
    model, state, settings = engine.bodies[parent], engine.states[parent], roster.rows[parent]
    for name in *MATERIAL, "bearable_speed":
        models[name][rows] = model[name]
    for row, (own, _, is_loose) in zip(rows.tolist(), children):
        models["glue"][row] *= not is_loose
        if own.quota > 1:
            models["bearable_energy"][row] = bearable_energy(
                own.fracture, own.mesh.mass.volume, own.mesh.areas.sum(), own.quota
            )
    is_free = np.array([len(child.clouds) > 0 for child in children])
    free, volumes = rows[is_free], roster.volumes[first + rows[is_free]]
    tables.states["mode"][rows] = np.where(is_free, DYNAMIC, state["mode"])
    density = (
        settings["density"] if np.isnan(settings["mass"]) else settings["mass"] / roster.volumes[roster.roots[parent]]
    )
    models["mass"][free] = volumes * (model["mass"] / volumes.sum() if model["mass"] else density)
    models["moments"][free] = models["mass"][free, None] * roster.moments[first + free]
    velocity, spin, inertia = state["velocity"], state["spin"], inertias_of(engine.tables, [parent])[0]

    def shared_out(linear: Floats, angular: Floats) -> tuple[Floats, Floats]:
        """By its momenta, since the pieces of a round shape have not quite its inertia."""
        return rigid_motion(tables, free, model["mass"] * linear, inertia @ angular, state["position"])

    if model["mass"]:  # they lag as it did, since what it touched has yet to be given its part of the same kick
        launch(tables, free, *shared_out(velocity, spin))
        for name in "kick", "trend":
            tables.states[name][free] = np.hstack(shared_out(state[name][:3], state[name][3:]))
        tables.states["lag"][free], tables.states["supported"][free] = state["lag"], state["lag"] > 0
    else:
        arms = tables.states["position"][free] - state["position"]
        launch(tables, free, velocity + np.cross(spin, arms), np.tile(spin, (len(free), 1)))


def _pass_on_joints(driver: Driver, family: Family, bodies: Indices) -> None:
    """Each to the piece that holds its anchor."""
    (parent, children), roster, joints, states = family, driver.roster, driver.engine.joints, driver.engine.states
    for side in "ab":
        if (is_held := joints[side] == parent).any():
            rows, rotation = joints[is_held], states["rotation"][parent]
            anchors = rows[f"anchor_{side}"]
            rows[side] = bodies[
                nearest(
                    [child.own.mesh for child in children], anchors @ roster.axes[parent].T + roster.centers[parent]
                )
            ]
            in_world = states["position"][parent] + quaternions.rotate(rotation, anchors)
            attach(rows, side, in_world, quaternions.multiply(rotation, rows[f"frame_{side}"]), states[rows[side]])
            joints[is_held] = rows
            driver.engine.wake(np.setdiff1d([rows["a"], rows["b"]], driver.tables.world))
