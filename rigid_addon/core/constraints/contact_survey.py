"""What a block of contacts says about its island: how deep, how fast and how heavily loaded they are."""

from ..compiled.decorators import kernel
from ..compiled.formulas import below, either, formula, larger, smaller, sqrt
from ..compiled.lanes import gather, lane_of, most_of_lanes, sum_of_lanes
from ..math.algebra import TINY, Vec3, dot, square, stride
from ..state.constants import CRUSHED, LONGEST_ROCK, LONGEST_TURN, MISMATCH, NEARLY, SMOOTH_TURN
from ..state.contacts import Pair
from ..state.island import Survey
from ..state.problem import Block
from ..state.scene import Scene
from ..state.workspace import Workspace
from .blocks import relative_motion


@formula
def _concern(inverse_mass_a: float, inverse_mass_b: float, depth: float, size: float) -> float:
    """A sweep hardly moves a heavy body that rests on a light one, and by that error it sways and crushes the other."""
    light, heavy = larger(inverse_mass_a, inverse_mass_b), smaller(inverse_mass_a, inverse_mass_b)
    mismatch = either(heavy, smaller(1.0 + light / (heavy * MISMATCH + TINY), MISMATCH), 1.0)
    strictness = (1.0 + smaller(depth, 1.0) * (1 / CRUSHED)) / size
    return (light + heavy) * mismatch * strictness * strictness


@kernel
def survey_block(scene: Scene, workspace: Workspace, block: Block, pairs: Pair, survey: Survey) -> None:
    motion_a, motion_b = gather(workspace.problem.velocities, block.a), gather(workspace.problem.velocities, block.b)
    press, slip = relative_motion(block.frame, block.arm_a, block.arm_b, motion_a, motion_b)
    press, slip, per_size = press + block.terms.carried_press, slip + block.terms.carried_slip, 1.0 / block.size
    touches = fastest = squared_speed = force = 0.0
    for index in range(lane_of(block, 0).most_points):
        lever = block.points[index].lever
        approach, force = -dot(lever, press), force + block.terms.forces.normal[index]
        lands = below(block.terms.gap[index], larger(approach, 0.0) * workspace.plan.horizon + NEARLY * block.size)
        velocity = Vec3(approach, slip.x - slip.z * lever.y, slip.y - slip.z * lever.z)
        touches, fastest = larger(touches, lands), larger(fastest, lands * approach)
        squared_speed = larger(squared_speed, lands * square(velocity))
        block.terms.overlap = larger(block.terms.overlap, -block.terms.gap[index])
    block.concern = _concern(block.inverse_mass_a, block.inverse_mass_b, block.terms.overlap * per_size, block.size)

    a, b, radius_a = scene.states[pairs.a], scene.states[pairs.b], scene.bodies[pairs.a].radius
    speed, pace = sqrt(squared_speed), larger(stride(motion_a, radius_a), stride(motion_b, block.terms.radius))
    turning, roving = larger(a.swing_rate, b.swing_rate), touches * block.terms.roving
    # A force F at an arm r stiffens a body against turning by F r, and it rocks at about √(F / m r).
    agility = larger(a.inverse_mass / radius_a, b.inverse_mass / block.terms.radius)
    squared_rocking = touches * abs(force) * block.terms.leverage * agility
    survey.overlap, survey.touching = most_of_lanes(block.terms.overlap * per_size), sum_of_lanes(touches)
    survey.fastest, survey.blow = most_of_lanes(fastest), most_of_lanes(fastest * per_size)
    survey.motion, survey.pace = sum_of_lanes(sqrt(speed * per_size)), sum_of_lanes(touches * sqrt(pace * per_size))
    survey.turning = most_of_lanes(turning) / LONGEST_TURN
    survey.rocking = sqrt(most_of_lanes(squared_rocking)) / LONGEST_ROCK
    survey.sliding = most_of_lanes(larger(speed / block.terms.radius, roving)) / LONGEST_ROCK
    survey.swinging = most_of_lanes(larger(turning, roving)) / SMOOTH_TURN
