"""Landing a spacecraft: gymnasium's LunarLander-v3 with continuous actions, from varied starts."""

import math

import numpy as np

from heurforge.errors import Infeasible
from heurforge.problems.base import Array, Data, Instance, Online, Problem
from heurforge.problems.lander.flight import STEPS, Flight, observe
from heurforge.problems.lander.generate import DISTRIBUTIONS, dummies
from heurforge.problems.lander.starts import COLUMNS, read_starts

FEATURES = COLUMNS[1:]

DESCRIPTION = f"""\
Land a spacecraft on a pad at (0, 0): gymnasium's LunarLander-v3 with continuous actions, no wind, and 50 steps a \
second. It starts at about (0, 1.4), and may be fast or steeply tilted. Before the first step a policy knows one key:
- `start`: float64 array of the first vx and vy, in metres a second, and the first angle.
An observation is a float array [x, y, vx, vy, angle, spin, left leg down, right leg down]. One unit is 10 m for x, \
6.67 m for y, 5 m/s for vx, 7.5 m/s for vy and 2.5 rad/s for spin. The angle is in radians, anticlockwise, so at a \
positive angle the main engine pushes to the left. A leg's entry is 1 on the ground, else 0.
A decision is two finite numbers [main, side], which are clipped to [-1, 1]. The main engine is off up to 0, and goes \
from half to full power above that; full power gives about 1.8 times the lander's weight. The side engines are off \
within ±0.5, and go from half to full power beyond that. A positive `side` turns the lander clockwise, lowering its \
angle.
The objective is the total reward, to be maximised. Each step earns the change in -100 * (distance to the pad + speed \
+ |angle|) + 10 * (legs down), in the observation's units, less 0.3 * main power and 0.03 * side power. The episode \
ends with +100 when the lander has come to rest with its engines off, with -100 if its body touches the ground or \
|x| reaches 1, or else after {STEPS} steps. The ground is flat for |x| < 0.2 and uneven beyond. \
The bound is the reward for a perfect landing without fuel."""


def check(data: Data, solution: Array) -> float:
    """Flies the episode again, so the reward never comes from the policy's process."""
    flight, actions = Flight(data), np.asarray(solution)
    if actions.ndim != 2:
        raise Infeasible(f"a solution must be an array of shape (steps, 2), not {actions.shape}")
    for action in actions:
        if flight.over:
            raise Infeasible(f"the episode ends after {flight.steps} steps, but there are {len(actions)} decisions")
        flight.step(action)
    if not flight.over:
        raise Infeasible(f"the episode goes on after the last of {len(actions)} decisions")
    return flight.reward


def initial(data: Data) -> Array:
    """Free fall."""
    flight = Flight(data)
    while not flight.over:
        flight.step(np.zeros(2))
    return np.zeros((flight.steps, 2))


def bound(data: Data) -> float:
    """The steps' rewards add up to the change in the shaping term, which is 20 at best. Coming to rest adds 100."""
    x, y, vx, vy, angle = Flight(data).observation[:5]
    return 120 + 100 * (math.hypot(x, y) + math.hypot(vx, vy) + abs(float(angle)))


def present(instance: Instance, solution: Array) -> list[list[float]]:
    return [[float(main), float(side)] for main, side in solution]


PROBLEM = Problem(
    name="lander",
    description=DESCRIPTION,
    check=check,
    initial=initial,
    size=lambda data: STEPS,
    present=present,
    maximise=True,
    read=read_starts,
    requirements=("gymnasium[box2d]>=1.2",),
    profile=lambda data: dict(zip(FEATURES, data["start"].tolist(), strict=True)),
    bound=bound,
    distributions=DISTRIBUTIONS,
    dummies=dummies,
    online=Online(upfront=lambda data: {"start": data["start"]}, observe=observe, upfront_features=FEATURES),
    fixed_types=True,
    toolkit="lander",
    backbone="steering",
)
