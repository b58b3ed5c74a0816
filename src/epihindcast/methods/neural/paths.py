"""One person's infectious days, as a Markov chain held to their duration and first day.

On the eve of each day they have never been infectious, are so, or once were. A network gives the chance
of being infectious the next day from each of the three. Conditioning that chain on the evidence is exact,
so its probabilities and draws can't contradict it. Arrays here end in an axis of people.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from epihindcast.model.evidence import UNKNOWN

NEVER, NOW, ONCE = range(3)
TINY = 1e-35
SUREST = 14.0
"""The largest logit."""


class Chain(NamedTuple):
    on: Array
    """By day, state on its eve, and person: the weight of being infectious that day."""
    off: Array
    duration: Array


def chain_of(logits: Array, duration: Array, first_day: Array) -> Chain:
    day, state = jnp.ogrid[: len(logits), :3]
    dated = (state == NEVER)[..., None] & (first_day != UNKNOWN)
    due = day[..., None] == first_day
    on, off = jax.nn.sigmoid(logits), jax.nn.sigmoid(-logits)
    return Chain(jnp.where(dated, due, on), jnp.where(dated, ~due, off), duration)


def chain_of_days(logits: Array, duration: Array, first_day: Array) -> Chain:
    """For independent days. A shift changes nothing once the duration is given, and avoids underflow."""
    share = (duration + 0.5) / (len(logits) + 1)
    last_needed = jnp.take_along_axis(jnp.sort(logits, 0, descending=True), (duration[None] - 1).clip(0), 0)
    level = jnp.clip(logits - last_needed + jax.scipy.special.logit(share), -SUREST, SUREST)
    return chain_of(jnp.stack([level] * 3, axis=1), duration, first_day)


def log_chance(chain: Chain, path: Array) -> Array:
    """Of each person's path, a row a day, given their duration."""
    eve = jnp.pad(path[:-1], ((1, 0), (0, 0)))
    never = jnp.cumsum(eve, axis=0) == 0
    state = jnp.stack([never, eve, (1 - eve) * ~never], axis=1)
    weight = jnp.sum(state * jnp.where(path[:, None] > 0, chain.on, chain.off), axis=1)
    return jnp.log(weight + TINY).sum(axis=0) - _log_total(chain)


def marginals(chain: Chain) -> tuple[Array, Array]:
    """By day and person: the chance of being infectious, and of being so for the first time."""
    slope = jax.grad(lambda on: _log_total(chain._replace(on=on)).sum())(chain.on)
    taken = chain.on * slope
    return taken.sum(axis=1), taken[:, NEVER]


def draw(chain: Chain, uniforms: Array) -> Array:
    """Paths, by day, draw and person, from uniform numbers of that shape."""
    person = jnp.arange(len(chain.duration))

    def step(now: tuple[Array, Array], today: tuple[Array, ...]) -> tuple[tuple[Array, Array], Array]:
        (state, left), (on, off, ahead, uniform) = now, today
        resting = jnp.where(state == NEVER, NEVER, ONCE)
        yes = on[state, person] * ahead[NOW, left - 1, person] * (left > 0)
        no = off[state, person] * ahead[resting, left, person]
        infectious = (yes > 0) & ((no == 0) | (uniform * (yes + no) < yes))
        return (jnp.where(infectious, NOW, resting), left - infectious), infectious

    start = jnp.full(uniforms.shape[1:], NEVER), jnp.broadcast_to(_owed(chain), uniforms.shape[1:])
    return jax.lax.scan(step, start, (chain.on, chain.off, _futures(chain)[1], uniforms))[1]


def _owed(chain: Chain) -> Array:
    return jnp.where(chain.duration == UNKNOWN, len(chain.on), chain.duration)


def _log_total(chain: Chain) -> Array:
    whole = _futures(chain)[0][NEVER]
    return jnp.log(jnp.sum(whole * (jnp.arange(len(whole))[:, None] == _owed(chain)), axis=0) + TINY)


def _futures(chain: Chain) -> tuple[Array, Array]:
    """The weight of all ways to finish, by state, days owed and person: at the start, and after each day.

    An unobserved person owes the whole period, and may finish with any of it unpaid.
    """

    def step(ahead: Array, today: tuple[Array, Array]) -> tuple[Array, Array]:
        on, off = today
        paying = jnp.pad(ahead[NOW, :-1], ((1, 0), (0, 0)))
        resting = jnp.stack([ahead[NEVER], ahead[ONCE], ahead[ONCE]])
        return on[:, None] * paying + off[:, None] * resting, ahead

    settled = (jnp.arange(len(chain.on) + 1)[:, None] == 0) | (chain.duration == UNKNOWN)
    last = jnp.broadcast_to(settled, (3, *settled.shape)).astype(chain.on.dtype)
    return jax.lax.scan(step, last, (chain.on, chain.off), reverse=True)
