"""Experiments whose outcome mechanics can predict. Each function's first line is its row in the accuracy table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.integrate import solve_ivp
from scipy.special import ellipj, ellipk

from rigid_addon import solids

from .scenes import EARTH, Link, Part, Run, Setup, ground, in_place, turn

UNITS = {"mm": 1e-3, "µm": 1e-6, "°": np.pi / 180, "mm/s": 1e-3, "%": 1e-2}
X, Y, Z = np.eye(3)


@dataclass
class Case:
    setup: Setup
    measure: Callable[[Run], NDArray]  # in SI, like `exact`
    exact: ArrayLike
    tolerance: float  # in `unit`
    unit: str

    def error(self, run: Run) -> float:
        """The worst departure from the exact answer, in `unit`."""
        return np.abs(self.measure(run) - self.exact).max() / UNITS[self.unit]


CASES: dict[str, Callable[[], Case]] = {}


def listed(make: Callable[[], Case]) -> Callable[[], Case]:
    CASES[make.__name__] = make
    return make


def displacements(run: Run) -> NDArray:
    return np.linalg.norm(run.positions - run.positions[0], axis=2)


def last_velocities(run: Run, fps: int = 24) -> NDArray:
    return (run.positions[-1] - run.positions[-2]) * fps


def column(side: float, count: int, gap: float = 0.0) -> list[Part]:
    """Cubes one above another, each a little askew."""
    cube, pitch = solids.cube(side), side * (1 + gap)
    return [
        Part(cube, (0.04 * side * np.sin(2 * i), 0, pitch * (i + 1) - side / 2), turn("z", 15 * np.cos(3 * i)))
        for i in range(count)
    ]


# Free flight and impact


@listed
def projectile() -> Case:
    """A thrown brick follows a parabola"""
    velocity = np.array([4.0, -2.0, 9.0])
    setup = Setup([Part(solids.box(0.2, 0.1, 0.06), velocity=velocity)], 2)
    exact = np.outer(setup.times, velocity) - np.outer(setup.times**2, EARTH / 2 * Z)
    return Case(setup, lambda run: run.positions[:, 0], exact, 0.1, "mm")


@listed
def flip() -> Case:
    """A box spun about its middle axis flips over and back"""
    size, spin = np.array([0.04, 0.16, 0.24]), np.array([0.25, 5.0, 0.0])
    inertia = (size @ size - size**2) / 12
    setup = Setup([Part(solids.box(*size), spin=spin)], 8, gravity=0)
    # Euler's equations in the body's axes: L' = L × ω, with ω = L / I
    start = inertia * spin / np.linalg.norm(inertia * spin)
    rates = np.linalg.norm(inertia * spin) / inertia
    momentum = solve_ivp(lambda _, m: np.cross(m, m * rates), (0, 8), start, t_eval=setup.times, rtol=1e-10, atol=1e-12)
    return Case(setup, lambda run: np.arccos(run.direction(0, Y) @ start), np.arccos(momentum.y[1]), 0.5, "°")


@listed
def bounce() -> Case:
    """A ball bounces to e² of its last height, four times"""
    radius, height, e = 0.06, 1.5, 0.75
    parts = [Part(solids.ball(radius), (0, 0, radius + height), form="SPHERE"), ground()]
    setup = Setup(parts, 2.75, fps=60, restitution=e)
    # Arc n lasts 2 eⁿ t₀ and peaks at e²ⁿ h; the path is the highest of them.
    halves = np.sqrt(2 * height / EARTH) * e ** np.arange(6)
    peaks = 2 * halves.cumsum() - halves - halves[0]
    exact = (EARTH / 2 * (halves**2 - (setup.times[:, None] - peaks) ** 2)).max(axis=1)
    return Case(setup, lambda run: run.positions[:, 0, 2] - radius, exact, 10, "mm")


@listed
def corner() -> Case:
    """A box that lands on a corner gets the impulse its inertia calls for"""
    size, tilt, speed, e = np.array([0.5, 0.3, 0.2]), turn("xy", 35, 30), 1.5, 0.6
    up = tilt.inv().apply(Z)
    arm = -np.sign(up) * size / 2
    part = Part(solids.box(*size), (0, 0, 0.2 - arm @ up), tilt, velocity=-speed * Z)
    setup = Setup([part, ground()], 0.2, fps=60, gravity=0, friction=0, restitution=e)
    # j / m = (1 + e) v / (1 + m (r × n) · I⁻¹ (r × n))
    change = (1 + e) * speed / (1 + np.cross(arm, up) ** 2 @ (12 / (size @ size - size**2)))
    return Case(setup, lambda run: (last_velocities(run, 60)[0, 2] + speed) / change, 1, 1, "%")


@listed
def top() -> Case:
    """A leaning top precesses steadily on a smooth floor"""
    radius, height, lean, spin, sides = 0.2, 0.2, np.radians(15), 70.0, 48
    arm, square = 0.75 * height, radius**2 * (2 + np.cos(2 * np.pi / sides)) / 3  # a polygon's effective r²
    axial, across = 0.3 * square, 0.15 * square + 0.0375 * height**2
    # The slow root of A Ω² cos θ − C ω Ω + g l = 0
    precession = min(np.roots([across * np.cos(lean), -axial * spin, EARTH * arm]))
    tilt = turn("y", np.degrees(lean))
    axis = tilt.apply(Z)
    start = precession * Z + (spin - precession * np.cos(lean)) * axis
    cone = solids.revolved([(0, -arm), (radius, height - arm), (0, height - arm)], sides)
    part = Part(cone, arm * np.cos(lean) * Z, tilt, form="CONVEX_HULL", spin=start)
    setup = Setup([part, ground()], 5, fps=60, friction=0)
    exact = np.arcsin(np.sin(lean) * np.cos(precession * setup.times))
    return Case(setup, lambda run: np.arcsin(run.direction(0, Z)[:, 0]), exact, 2, "°")


@listed
def cradle() -> Case:
    """An elastic blow passes through four touching balls to the last"""
    ball = solids.ball(0.05)
    row = [Part(ball, (0.1 * i, 0, 0), form="SPHERE") for i in range(4)]
    striker = Part(ball, (-0.23, 0, 0), form="SPHERE", velocity=0.8 * X)
    setup = Setup([striker, *row], 1, gravity=0, friction=0, restitution=1)
    return Case(setup, lambda run: last_velocities(run)[:, 0] / 0.8, (0, 0, 0, 0, 1), 1, "%")


@listed
def bullet() -> Case:
    """A 2 cm pellet at 300 m/s stops at a 5 mm plate"""
    plate = Part(solids.box(0.005, 3, 3), (7.0125, 0, 0), passive=True)
    setup = Setup([Part(solids.cube(0.02), velocity=300 * X), plate], 0.25, gravity=0)
    return Case(setup, lambda run: run.positions[-1, 0, 0], 7.0, 1, "mm")


# Friction


def incline(part: Part, degrees: float, acceleration: float, tolerance: float, unit: str) -> Case:
    """A part that stands on z = 0 is tipped together with the ground, and runs down for two seconds."""
    tilt, parts = turn("yz", degrees, 50), [part, ground()]
    for each in parts:
        each.position, each.rotation = tilt.apply(each.position), tilt
    setup = Setup(parts, 2, friction=0.4)
    exact = part.position + np.outer(acceleration / 2 * setup.times**2, tilt.apply(X))
    return Case(setup, lambda run: run.positions[:, 0], exact, tolerance, unit)


@listed
def sticking() -> Case:
    """Friction 0.4 holds a block on a 20° slope"""
    return incline(Part(solids.box(0.4, 0.3, 0.1), 0.05 * Z), 20, 0, 0.2, "mm")


@listed
def sliding() -> Case:
    """On 30° it slides 3 m at g (sin θ − µ cos θ)"""
    return incline(Part(solids.box(0.4, 0.3, 0.1), 0.05 * Z), 30, EARTH * (0.5 - 0.4 * np.sqrt(0.75)), 15, "mm")


@listed
def rolling() -> Case:
    """A ball rolls 3 m down 12° at 5/7 g sin θ"""
    ball = Part(solids.ball(0.1), 0.1 * Z, form="SPHERE")
    return incline(ball, 12, 5 / 7 * EARTH * np.sin(np.radians(12)), 15, "mm")


@listed
def seams() -> Case:
    """A block glides over a flat mesh of 5,000 triangles without a bump"""
    rink = Part(solids.landscape(12, 50, lambda x, y: np.zeros_like(x)), form="MESH", passive=True)
    block = Part(solids.box(0.4, 0.4, 0.2), (-4, 3, 0.1), velocity=(4, -2.5, 0))
    setup = Setup([block, rink], 2, friction=0)
    return Case(setup, lambda run: run.positions[:, 0], block.position + np.outer(setup.times, block.velocity), 1, "mm")


# Rest


@listed
def tower() -> Case:
    """A tower of 24 cubes stands for ten seconds"""
    return Case(Setup([*column(0.25, 24), ground()], 10), displacements, 0, 2, "mm")


@listed
def overhang() -> Case:
    """Eight planks stand at 95% of the greatest overhang"""
    # Plank k from the top may reach 1/(2k) of a length past the one below it.
    offsets = np.cumsum([0, *(0.95 * 0.8 / (2 * k) for k in range(7, 0, -1))])
    plank = solids.box(0.8, 0.3, 0.05)
    planks = [Part(plank, (x, 0, 0.05 * i + 0.025)) for i, x in enumerate(offsets)]
    return Case(Setup([*planks, ground()], 6), displacements, 0, 2, "mm")


@listed
def mass_ratio() -> Case:
    """A cube carries one of 1,000 times its mass"""
    light, heavy = column(0.3, 2)
    light.density, heavy.density = 8, 8000
    return Case(Setup([light, heavy, ground()], 5), displacements, 0, 1, "mm")


def dropped_column(side: float, seconds: float) -> Case:
    setup = Setup([*column(side, 4, gap=0.15), ground(30 * side)], seconds)
    return Case(setup, lambda run: run.positions[-1, :4, 2] / side, np.arange(4) + 0.5, 1, "%")


@listed
def small() -> Case:
    """Four 3 mm cubes drop into a stack of the right height"""
    return dropped_column(0.003, 2)


@listed
def large() -> Case:
    """Four 40 m cubes do the same"""
    return dropped_column(40, 12)


@listed
def fracture() -> Case:
    """Eighty weightless shards that touch stay where they are"""
    pieces = in_place(solids.shards(np.random.default_rng(8), (1.5, 1, 0.6), 80))
    return Case(Setup(pieces, 2, gravity=0), displacements, 0, 0.1, "mm")


@listed
def overlap() -> Case:
    """Cubes that start a quarter inside each other gain no speed"""
    cube = solids.cube(0.6)
    return Case(Setup([Part(cube), Part(cube, (0.03, 0.45, 0))], 3, gravity=0), last_velocities, 0, 10, "mm/s")


# Concave bodies


@listed
def cup() -> Case:
    """A die comes to rest on the inner bottom of a loose cup"""
    parts = [Part(solids.cube(0.1), 0.35 * Z), *in_place([solids.cup(0.15, 0.2, 0.015)], "MESH"), ground()]
    return Case(Setup(parts, 3), lambda run: run.positions[-12:, 0, 2], 0.065, 1, "mm")


@listed
def rings() -> Case:
    """Eight linked rings hang to their full length"""
    # Eight-sided wire has a corner towards the middle of its ring, so linked rings hang 2 (R − r) apart.
    ring, pitch = solids.ring(0.1, 0.02), 0.16
    chain = [Part(ring, -0.98 * pitch * i * Z, turn("yz", 90, 90 * i), form="MESH", passive=i == 0) for i in range(8)]
    return Case(Setup(chain, 4), lambda run: -run.positions[-12:, -1, 2] / (7 * pitch), 1, 1, "%")


# Joints


def post() -> Part:
    """Something immovable and out of the way: Blender's constraints need two objects."""
    return Part(solids.cube(0.1), 4 * Y, passive=True)


@listed
def pendulum() -> Case:
    """A rod swings from 75° for ten seconds, in phase"""
    length, side, amplitude, tilt = 0.8, 0.06, np.radians(75), turn("y", -75)
    rod, pivot = Part(solids.box(side, side, length), tilt.apply(-length / 2 * Z), tilt), post()
    setup = Setup([rod, pivot], 10, links=[Link(rod, pivot, (0, 0, 0))])
    # sin(θ/2) = k sn(K − ω t, k), with k = sin(θ₀/2) and ω² = m g l / I
    k, rate = np.sin(amplitude / 2), np.sqrt(EARTH * length / 2 / (length**2 / 3 + side**2 / 12))
    exact = 2 * np.arcsin(k * ellipj(ellipk(k**2) - rate * setup.times, k**2)[0])
    return Case(setup, lambda run: np.arctan2(run.positions[:, 0, 0], -run.positions[:, 0, 2]), exact, 1, "°")


@listed
def spring() -> Case:
    """A weight on a damped spring rings down"""
    weight, hook, stiffness, damping = Part(solids.cube(0.15)), post(), 250.0, 2.0
    setup = Setup([weight, hook], 5, links=[Link(weight, hook, (0, 0, 0), stiffness, damping)])
    decay, t = damping / (2 * weight.mass), setup.times
    rate, sag = np.sqrt(stiffness / weight.mass - decay**2), weight.mass * EARTH / stiffness
    exact = np.exp(-decay * t) * (np.cos(rate * t) + decay / rate * np.sin(rate * t)) - 1
    return Case(setup, lambda run: run.positions[:, 0, 2] / sag, exact, 1, "%")


@listed
def chain() -> Case:
    """A chain of 25 links swings an end 100 times as heavy without stretching"""
    bar, hook, half = solids.box(0.12, 0.04, 0.04), post(), 0.08 * X
    bars = [Part(bar, (2 * i + 1) * half, density=100_000 if i == 24 else 1000) for i in range(25)]
    links = [Link(part, before, part.position - half) for part, before in zip(bars, [hook, *bars])]

    def stretch(run: Run) -> NDArray:
        holders = [np.zeros(3), *(run.point(i, half) for i in range(24))]
        return sum(np.linalg.norm(run.point(i, -half) - held, axis=1) for i, held in enumerate(holders)) / 4

    return Case(Setup([*bars, hook], 4, links=links), stretch, 0, 0.5, "%")
