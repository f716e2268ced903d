"""Which sleepers take part in a step. The rest are walls to the islands that border on them.

Momentum is expected to spread from each restless body, and from each sleeper whose load has changed, and to thin at
every contact. It wakes those that it could move faster than a calm body goes. That is only a guess, so the step is
checked: if a sleeper turns out to have been struck, it is done again with the momentum spread farther.
"""

import math

from ..compiled.decorators import kernel
from ..math.algebra import TINY, Twist, norm, stride
from ..state.bodies import WAITING, is_movable
from ..state.constants import FORESEEN, HARD_SHAKE, WATCH
from ..state.scene import DRIVEN, FIXED, MOVER, SLEEPER, WAITER, Scene


@kernel
def _faintest_shake(scene: Scene, index: int) -> float:
    """In N s."""
    return scene.bodies[index].mass * scene.rests[index].leeway / WATCH


@kernel
def _unbalanced_impulse(scene: Scene, index: int) -> float:
    """In N s: what lasts, over a step, or what has come and gone in this one."""
    lasting, passing = scene.rests[index].imbalance * scene.usual_step, scene.outcomes[index].jolt
    per_radius = 1 / scene.bodies[index].radius
    return max(stride(lasting, per_radius), stride(passing, per_radius))


@kernel
def _absorbed_shakes(scene: Scene, index: int, coarseness: float) -> float:
    """In faintest shakes: what may be lost on a sleeper, being no more than its supports take up in a step anyway."""
    weight = scene.bodies[index].mass * norm(scene.bodies[index].acceleration) * scene.usual_step
    return coarseness * min(HARD_SHAKE, weight / (_faintest_shake(scene, index) + TINY))


@kernel
def is_struck(scene: Scene, index: int) -> bool:
    """A sleeper that is clamped by a load stays put under more than one that lies loose.

    Among very many, some always take more than was foreseen, so a large heap lets more pass. So does a small island in
    it, which would wake its way into the rest if it were done again.
    """
    outcome = scene.outcomes[index]
    allowed = _faintest_shake(scene, index) * (1 + _absorbed_shakes(scene, index, outcome.coarseness))
    allowed += outcome.coarseness * outcome.grip * scene.usual_step
    return _unbalanced_impulse(scene, index) > allowed * math.sqrt(outcome.heap_scale)


@kernel
def own_shake(scene: Scene, index: int) -> float:
    """In N s."""
    body, start, rest = scene.bodies[index], scene.starts[index], scene.rests[index]
    # A sleeper that is nudged wakes in the next step anyway. Only what could strike it needs to be foreseen.
    speed = stride(Twist(start.velocity, start.spin), body.swing_radius)
    speed /= 1 + FORESEEN * _absorbed_shakes(scene, index, rest.coarseness)
    shake = body.mass * (speed + rest.overlap / WATCH) + _unbalanced_impulse(scene, index)
    return shake if shake > _faintest_shake(scene, index) else 0.0  # what cannot move a body does not get past it


@kernel
def enrol(scene: Scene, index: int, is_due: bool) -> None:
    """Tells the islands what a body is now."""
    islander, mode = scene.islands.islanders[index], scene.starts[index].mode
    if is_movable(scene.starts[index]):
        islander.role = WAITER if mode == WAITING else SLEEPER if scene.rests[index].asleep else MOVER
        islander.is_due, islander.shake = is_due, own_shake(scene, index)
        islander.faintest = math.inf if mode == WAITING else _faintest_shake(scene, index)
    else:
        islander.role, islander.is_due = DRIVEN if is_due else FIXED, False


@kernel
def wake(scene: Scene, index: int) -> None:
    rest, scene.islands.islanders[index].role = scene.rests[index], MOVER
    rest.asleep, rest.pace, rest.gaining_time = False, 0.0, math.inf  # until it is seen not to gather speed
