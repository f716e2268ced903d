"""The example scenes, each at its real size and with no solver setting touched."""

from collections.abc import Callable

import numpy as np
from manifold3d import Manifold

from ... import solids
from ...solids import Solid
from .crowd_scenes import jar_of_sweets, logo
from .fracture_scenes import dropped_vase, stone_wall, window
from .stage import BLUE, BRIGHT, GOLD, GREEN, INK, IVORY, PAVING, RED, SLATE, Stage, broad_sides, plain, quarters

WOOD, STEEL = 600, 7850  # kg/m³


def wavy_surface(stage: Stage) -> None:
    """Boxes, balls, drums and rocks fall on a cosine surface of 100 polygons"""
    stage.shoot(8, camera=(3, -12, 11.5), target=(0, 0, 1.8))
    surface = solids.landscape(8, 10, lambda x, y: 0.8 * (2 - np.cos(x * np.pi / 4) - np.cos(y * np.pi / 4)))
    tiles = stage.mesh("Surface", surface, *PAVING, pattern=lambda centres: (centres[:, :2] // 0.8).sum(axis=1) % 2)
    tiles.shade_flat()
    stage.body(tiles, role="PASSIVE")
    random = np.random.default_rng(1)
    kinds = [
        stage.mesh("Box", solids.box(0.6, 0.45, 0.3), RED, pattern=broad_sides),
        stage.mesh("Ball", solids.ball(0.25), GOLD),
        stage.mesh("Drum", solids.cylinder(0.22, 0.5), BRIGHT[2], pattern=quarters),
        stage.mesh("Rock", solids.rock(random, 0.42), BLUE),
    ]
    for i, (x, y) in enumerate(np.ndindex(5, 5)):
        place = (x - 2, y - 2, random.uniform(2.6, 4))
        stage.body(kinds[i % 4], place, random.uniform(0, 360, 3), restitution=0.3, rolling_friction=0.02)


def leaning_planks(stage: Stage) -> None:
    """A stack of planks leans just past its tipping point, and collapses"""
    stage.shoot(4, camera=(2.4, -6, 2.1), target=(1.55, 0, 0.35))
    stage.floor(0.5, friction=0.25)
    planks = [stage.mesh("Plank", solids.box(1, 0.3, 0.06), IVORY, colour, broad_sides) for colour in BRIGHT]
    # The upper n − 1 planks have their centre of mass n/2 steps past the lowest's, so they tip at a step of 1/n.
    count = 16
    for i in range(count):
        stage.body(planks[i % 4], (1.08 * i / count, 0, 0.06 * i + 0.03), density=WOOD, friction=0.25, restitution=0.2)


def dominoes(stage: Stage) -> None:
    """Eighty dominoes of real size topple along a spiral"""
    stage.shoot(4.5, camera=(0, -0.72, 0.5), target=(0, -0.015, 0), fps=30)
    stage.floor(0.1)
    tiles = [stage.mesh("Domino", solids.box(0.024, 0.0075, 0.048), IVORY, colour, broad_sides) for colour in BRIGHT]
    angle = -np.pi / 2
    for i in range(80):
        radius = 0.205 - 0.0085 * angle
        place = radius * np.array([np.cos(angle), np.sin(angle), 0]) + (0, 0, 0.024)
        domino = stage.body(tiles[i // 5 % 4], place, (0, 0, np.degrees(angle)), density=1400, friction=0.3)
        if i == 0:
            domino.koma.linear_velocity, domino.koma.angular_velocity = (0.17, 0, 0), (0, 7, 0)  # a flick
        angle += 0.026 / radius


def spinning_top(stage: Stage) -> None:
    """A wooden top leans, precesses and stays up"""
    stage.shoot(6, camera=(0, -0.3, 0.15), target=(0, 0, 0.028), fps=30)
    stage.floor(0.04, friction=0.2)
    outline = [(0, 0), (0.008, 0.012), (0.04, 0.028), (0.04, 0.036), (0.004, 0.039), (0.003, 0.07), (0, 0.07)]
    top = stage.mesh("Top", solids.revolved(outline), RED, pattern=quarters)
    lean = np.radians(18)
    spin = 130 * np.array([np.sin(lean), 0, np.cos(lean)])
    stage.body(top, rotation=(0, 18, 0), density=WOOD, friction=0.2, angular_velocity=spin)


def chain_of_rings(stage: Stage) -> None:
    """Twelve steel rings, held by nothing but their shape, swing down from the first"""
    stage.shoot(5, camera=(0.7, -4.2, 1.3), target=(0, 0, 0.72))
    stage.floor(0.25)
    rings = [stage.mesh("Ring", solids.ring(0.07, 0.015), colour, pattern=quarters) for colour in BRIGHT]
    for i in range(12):
        role = "ACTIVE" if i else "PASSIVE"
        stage.body(rings[i % 4], (0.105 * i, 0, 1.4), (90 * (i + 1), 0, 0), role=role, density=STEEL)


def die_spots(side: float) -> Solid:
    """Opposite faces add up to seven."""
    pairs = [[(-1, -1), (1, 1)], [(-1, 1), (1, -1)], [(-1, 0), (1, 0)]]
    spot = Manifold.sphere(0.1 * side, 12).scale((1, 1, 0.1))
    turns = [(0, 0, 0), (90, 0, 0), (0, 90, 0), (0, -90, 0), (-90, 0, 0), (180, 0, 0)]
    spots = Manifold()
    for number, turn in enumerate(turns, start=1):
        for u, v in [(0, 0)] * (number % 2) + [place for pair in pairs[: number // 2] for place in pair]:
            spots += spot.translate((0.27 * side * u, 0.27 * side * v, side / 2)).rotate(turn)
    return Solid.of(spots)


def cup_of_dice(stage: Stage) -> None:
    """Five dice drop into a cup, which is lifted, tipped out and let go"""
    stage.shoot(4, camera=(0.15, -0.58, 0.3), target=(-0.02, 0, 0.06), fps=30)
    stage.floor(0.05, friction=0.8)
    beaker = stage.mesh("Cup", solids.cup(0.036, 0.08, 0.003), BLUE, pattern=quarters)
    cup = stage.body(beaker, density=900, friction=0.3, rolling_friction=0.02, start="RELEASE", release_frame=66)
    for frame, x, z, degrees in (
        (24, -0.08, 0, 0),
        (36, -0.08, 0.04, 35),
        (46, -0.06, 0.11, 135),
        (66, -0.12, 0.11, 140),
    ):
        cup.location, cup.rotation_euler.y = (x, 0, z), np.radians(degrees)
        cup.keyframe_insert("location", frame=frame)
        cup.keyframe_insert("rotation_euler", frame=frame)
    cube = stage.mesh("Die", solids.cube(0.016), IVORY)
    spots = stage.mesh("Spots", die_spots(0.016), INK, pattern=plain)
    random = np.random.default_rng(2)
    for i in range(5):
        place = (-0.08 + 0.013 * np.cos(2.4 * i), 0.013 * np.sin(2.4 * i), 0.1 + 0.02 * i)
        stage.trim(stage.body(cube, place, random.uniform(0, 360, 3), density=1200, restitution=0.4), spots)


def t_handle(stage: Stage) -> None:
    """A weightless T-handle, spun about its stem, flips over again and again"""
    stage.shoot(10, camera=(0.12, -0.42, 0.26), target=(0, 0, 0.075), fps=30)
    stage.scene.gravity = (0, 0, 0)
    stage.floor(0.05)
    bar = Manifold.cylinder(0.12, 0.009, quality=24, center=True)
    stem = Manifold.cylinder(0.07, 0.007, quality=24).rotate((0, 90, 0))
    handle = stage.mesh("Handle", Solid.of(bar + stem), GOLD, BLUE, lambda centres: centres[:, 0] > 0.012)
    stage.body(handle, (-0.01, 0, 0.09), density=STEEL, angular_velocity=(12, 0.05, 0))


def newtons_cradle(stage: Stage) -> None:
    """Five steel balls on threads hand a blow along the row"""
    stage.shoot(6, camera=(0.16, -0.56, 0.2), target=(0, 0, 0.115), fps=30)
    stage.floor(0.05)
    radius, length, height = 0.012, 0.15, 0.2
    ball = stage.mesh("Ball", solids.ball(radius), RED)
    thread = stage.mesh("Thread", solids.cylinder(0.0005, length).shifted((0, 0, length / 2)), INK, pattern=plain)
    stage.add("Beam", stage.mesh("Beam", solids.box(0.14, 0.012, 0.006), SLATE, pattern=plain), (0, 0, height))
    for i, degrees in enumerate([35, 0, 0, 0, 0]):
        pivot, swing = np.array([2.001 * radius * (i - 2), 0, height]), np.radians(degrees)
        place = pivot - length * np.array([np.sin(swing), 0, np.cos(swing)])
        bob = stage.body(ball, place, (0, degrees, 0), density=STEEL, restitution=1, friction=0)
        stage.trim(bob, thread)
        stage.joint("HINGE", pivot, (90, 0, 0), body_a=bob)


def wrecking_ball(stage: Stage) -> None:
    """A ball on a cable breaks through a glued wall of 250 shards"""
    stage.shoot(5, camera=(9, -9.5, 3.8), target=(0, -0.2, 1.7))
    stage.floor(1, glue=1e6, friction=0.8)
    random = np.random.default_rng(3)
    for shard in solids.shards(random, (5, 0.25, 3), 250):
        centre, colour = shard.vertices.mean(axis=0), (RED, (0.6, 0.15, 0.06), (0.8, 0.25, 0.1))[random.integers(3)]
        mesh = stage.mesh("Shard", shard.shifted(-centre), colour, pattern=plain)
        stage.body(mesh, centre + np.array([0, 0, 1.5]), density=1900, friction=0.8, glue=1e6)
    pivot, length, swing = np.array([0, -0.3, 7.5]), 5.8, np.radians(55)
    place = pivot - length * np.array([0, np.sin(swing), np.cos(swing)])
    ball = stage.body(stage.mesh("Ball", solids.ball(0.45), INK, GOLD), place, (-55, 0, 0), density=STEEL)
    cable = solids.cylinder(0.02, length).shifted((0, 0, length / 2))
    stage.trim(ball, stage.mesh("Cable", cable, INK, pattern=plain))
    stage.joint("BALL", pivot, body_a=ball)


def motor_cart(stage: Stage) -> None:
    """A cart with a motor and a spring at each wheel drives over bumps"""
    stage.shoot(5.5, camera=(2.2, -7, 2.4), target=(0.25, 0, 0.1))
    stage.floor(0.5, friction=1)
    bump = stage.mesh("Bump", solids.cylinder(0.1, 0.7), GOLD, pattern=plain)
    for x, y in (-0.7, -0.35), (0.2, 0.35), (1.1, -0.35), (1.1, 0.36):
        stage.body(bump, (x, y, -0.03), (90, 0, 0), role="PASSIVE", friction=1)
    chassis = stage.body(
        stage.mesh("Chassis", solids.box(1, 0.5, 0.12), RED, IVORY, broad_sides), (-2, 0, 0.26), mass=30
    )
    chassis.koma.use_mass = True
    block = stage.mesh("Hub", solids.cube(0.09), SLATE, pattern=plain)
    tyre = stage.mesh("Wheel", solids.cylinder(0.17, 0.08), INK, pattern=quarters)
    for x, side in (-2.36, -1), (-2.36, 1), (-1.64, -1), (-1.64, 1):
        at_hub, at_wheel = (x, 0.27 * side, 0.17), (x, 0.35 * side, 0.17)
        hub, wheel = stage.body(block, at_hub, density=2700), stage.body(tyre, at_wheel, (-90, 0, 0), density=400)
        wheel.koma.friction = 1
        strut = stage.joint("GENERIC", at_hub, body_a=hub, body_b=chassis).koma_joint.linear_z
        strut.mode, strut.stiffness, strut.damping = "FREE", 2000, 80
        motor = {"use_motor": True, "motor_spin": 4.5, "motor_torque": 20}
        stage.joint("HINGE", at_wheel, (-90, 0, 0), body_a=wheel, body_b=hub, **motor)


def marble_run(stage: Stage) -> None:
    """Three marbles run down a gutter of a few hundred faces, loop the loop and jump into a bowl"""
    stage.shoot(6, camera=(0.4, -1.6, 1.3), target=(0.03, 0, 0.17), fps=30)
    stage.floor(0.1)
    # The centre line turns evenly along each run: a slope, a bend on to the level, the loop, a straight and the jump.
    runs = [(0.56, 0, 2), (0.22, 50, 6), (0.63, 360, 28), (0.2, 0, 1), (0.2, 65, 8), (0.04, 0, 1)]
    lengths, turns, parts = np.array(runs).T  # m, degrees, rows of faces
    steps, bends = (np.repeat(whole / parts, parts.astype(int)) for whole in (lengths, np.radians(turns)))
    headings = np.radians(-50) + np.append(0, np.cumsum(bends))
    x, z = (np.append(0, np.cumsum(steps * part(headings[1:] - bends / 2))) for part in (np.cos, np.sin))
    line = np.stack([x - 0.62, 0.095 * (1.3 - np.append(0, np.cumsum(steps))), z - z.min() + 0.002], axis=1)
    ups = np.stack([-np.sin(headings), 0 * headings, np.cos(headings)], axis=1)
    stage.body(stage.smooth_mesh("Gutter", solids.gutter(line, ups, 0.026), GOLD, pattern=plain), role="PASSIVE")
    stage.add("Post", stage.mesh("Post", solids.cylinder(0.008, line[1, 2]), INK, pattern=plain), line[1] * (1, 1, 0.5))
    arc = np.radians(np.arange(0, 82, 9))
    inner, outer = ([(r * np.sin(a), 0.174 - r * np.cos(a)) for a in arc] for r in (0.17, 0.174))
    bowl = stage.smooth_mesh("Bowl", solids.revolved(outer + inner[::-1], 32), IVORY, pattern=plain)
    stage.body(bowl, (0.44, -0.19, 0), role="PASSIVE", rolling_friction=0.05)
    for i, colour in enumerate((RED, GREEN, BLUE)):
        place = line[0] + (line[1] - line[0]) * (0.05 + 0.13 * i) + 0.0165 * ups[0]
        marble = stage.mesh("Marble", solids.ball(0.016), colour, pattern=plain)
        stage.body(marble, place, density=2500, restitution=0.2, start="RELEASE", release_frame=31 - 15 * i)


def rattleback(stage: Stage) -> None:
    """Spun the way that it dislikes, a rattleback rattles, stops and turns back"""
    stage.shoot(12, camera=(0, -0.42, 0.24), target=(0, 0, 0.01), fps=30)
    stage.floor(0.05, friction=1)
    # Half an ellipsoid, with two studs on its deck that skew its axes of inertia against those of its keel.
    arc = np.radians(np.arange(0, 91, 10))
    half = solids.revolved([*zip(np.sin(arc), -np.cos(arc)), (0, 0)], 32)
    hull = stage.smooth_mesh(
        "Rattleback", Solid(half.vertices * (0.1, 0.03, 0.02), half.faces), GREEN, pattern=quarters
    )
    boat = stage.body(hull, (0, 0, 0.0202), (1, 0.5, 0), friction=1, angular_velocity=(0, 0, -3))
    stud = stage.mesh("Stud", solids.cylinder(0.009, 0.012), RED, pattern=plain)
    for side in -1, 1:
        stage.body(stud, (0.05 * side, 0.015 * side, 0.006), role="PART").parent = boat


def tippe_top(stage: Stage) -> None:
    """A tippe top turns over, and goes on spinning on its stem"""
    stage.shoot(6, camera=(0.1, -0.24, 0.07), target=(-0.04, -0.035, 0.02), fps=30)
    stage.floor(0.04, friction=0.3)
    radius, stem, arc = 0.02, 0.004, np.radians(np.arange(0, 131, 10))
    ball = [(radius * np.sin(a), -radius * np.cos(a)) for a in arc]
    tip = [(stem * np.cos(a), radius + stem * np.sin(a)) for a in np.radians(np.arange(0, 91, 15))]
    outline = [*ball, (ball[-1][0], -0.008), (stem, -0.008), *tip]
    top = stage.smooth_mesh("Tippe Top", solids.revolved(outline), RED, pattern=quarters)
    stage.body(top, (0, 0, radius), (0, 15, 0), density=WOOD, friction=0.3, angular_velocity=(0, 0, 300))


# Add to the end only: an example's place is its number in the menu's enum.
EXAMPLES: dict[str, tuple[str, Callable[[Stage], None]]] = {
    "WAVY_SURFACE": ("Wavy Surface", wavy_surface),
    "LEANING_PLANKS": ("Leaning Planks", leaning_planks),
    "DOMINOES": ("Dominoes", dominoes),
    "SPINNING_TOP": ("Spinning Top", spinning_top),
    "CHAIN_OF_RINGS": ("Chain of Rings", chain_of_rings),
    "CUP_OF_DICE": ("Cup of Dice", cup_of_dice),
    "T_HANDLE": ("T-Handle", t_handle),
    "NEWTONS_CRADLE": ("Newton's Cradle", newtons_cradle),
    "WRECKING_BALL": ("Wrecking Ball", wrecking_ball),
    "MOTOR_CART": ("Motor Cart", motor_cart),
    "MARBLE_RUN": ("Marble Run", marble_run),
    "RATTLEBACK": ("Rattleback", rattleback),
    "TIPPE_TOP": ("Tippe Top", tippe_top),
    "JAR_OF_SWEETS": ("Jar of Sweets", jar_of_sweets),
    "LOGO": ("Logo", logo),
    "WINDOW": ("Window", window),
    "STONE_WALL": ("Stone Wall", stone_wall),
    "DROPPED_VASE": ("Dropped Vase", dropped_vase),
}
