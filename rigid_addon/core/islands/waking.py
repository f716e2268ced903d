"""Which of an island's sleepers take part in a step. The rest are walls to it.

Momentum is expected to spread from each restless body, and from each sleeper whose load has changed, and to thin at
every contact. It wakes those that it could move faster than a calm body goes. That is only a guess, so the step is
checked: if a sleeper turns out to have been struck, it is done again with the momentum spread farther.
"""

import math

from ..compiled.decorators import inlined_kernel, kernel
from ..math.algebra import TINY, Twist, norm, stride
from ..state.bodies import DYNAMIC
from ..state.constants import FORESEEN, HARD_SHAKE, SPREAD, WATCH
from ..state.scene import Scene, Shake


@kernel
def _faintest_shake(scene: Scene, index: int) -> float:
    """In N s."""
    return scene.bodies[index].mass * scene.rests[index].leeway / WATCH


@kernel
def _unbalanced_impulse(scene: Scene, index: int) -> float:
    imbalance = scene.rests[index].imbalance
    return (norm(imbalance.linear) + norm(imbalance.angular) / scene.bodies[index].radius) * scene.usual_step


@kernel
def _leniency(scene: Scene, index: int, coarseness: float) -> float:
    """In faintest shakes: what may be lost on a sleeper, being no more than its supports take up in a step anyway."""
    weight = scene.bodies[index].mass * norm(scene.bodies[index].acceleration) * scene.usual_step
    return coarseness * min(HARD_SHAKE, weight / (_faintest_shake(scene, index) + TINY))


@kernel
def is_struck(scene: Scene, index: int) -> bool:
    """A sleeper that is clamped by a load stays put under more than one that lies loose.

    Among very many, some always take more than was foreseen, so a large island lets more pass.
    """
    outcome = scene.outcomes[index]
    allowed = _faintest_shake(scene, index) * (1 + _leniency(scene, index, outcome.coarseness))
    allowed += outcome.coarseness * outcome.grip * scene.usual_step
    return _unbalanced_impulse(scene, index) > allowed * math.sqrt(max(outcome.scale, 1.0))


@kernel
def _own_shake(scene: Scene, index: int) -> float:
    body, start, rest = scene.bodies[index], scene.starts[index], scene.rests[index]
    # A sleeper that is nudged wakes in the next step anyway. Only what could strike it needs to be foreseen.
    speed = stride(Twist(start.velocity, start.spin), body.swing_radius) / (
        1 + FORESEEN * _leniency(scene, index, rest.coarseness)
    )
    speed += rest.overlap / WATCH
    shake = body.mass * speed + (_unbalanced_impulse(scene, index) if rest.asleep else 0.0)
    return shake if shake > _faintest_shake(scene, index) else 0.0  # what cannot move a body does not get past it


@inlined_kernel
def _pass_on(giver: Shake, taker: Shake, share: float) -> bool:
    if giver.most * share <= max(taker.most, taker.faintest):
        return False
    taker.most = giver.most * share
    return True


@kernel
def _spread(scene: Scene, first: int, last: int, way: int) -> bool:
    """Once over the island's pairs. Returns whether the momentum got any farther."""
    islands, share, spread = scene.islands, min(SPREAD * 2**scene.attempts, 1.0), False
    for place in range(first, last, way):
        rank = islands.ranks[islands.bodies[place]]
        for entry in range(islands.pair_starts[rank], islands.pair_starts[rank + 1]):
            if islands.partners[entry] < len(islands.shakes):
                one, other = islands.shakes[rank], islands.shakes[islands.partners[entry]]
                spread |= _pass_on(one, other, share) or _pass_on(other, one, share)
    return spread


@kernel
def wake_shaken(scene: Scene, number: int) -> None:
    """A jointed body is awake whenever its island is, since joints do not tell sleepers of their forces."""
    islands, spreading = scene.islands, False
    first, last = islands.starts[number], islands.starts[number + 1]
    for place in range(first, last):
        index = islands.bodies[place]
        rest, shake = scene.rests[index], islands.shakes[islands.ranks[index]]
        shake.faintest = _faintest_shake(scene, index) if scene.starts[index].mode == DYNAMIC else math.inf
        shake.most, spreading = _own_shake(scene, index), spreading or rest.asleep or rest.calm
    while spreading:
        spreading = _spread(scene, first, last, 1) and _spread(scene, last - 1, first - 1, -1)
    for place in range(first, last):
        index = islands.bodies[place]
        rest = scene.rests[index]
        if rest.asleep and (islands.shakes[islands.ranks[index]].most > 0 or scene.first_joints[index] >= 0):
            rest.asleep, rest.pace, rest.gaining_time = False, 0.0, math.inf  # until it is seen not to gather speed
