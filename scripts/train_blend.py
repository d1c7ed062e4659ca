"""Trains the `context` cue of `blend` and replaces its weights: python scripts/train_blend.py DATA

DATA holds mit1003 and osie. It prints the four fixation settings that go with the weights.
Needs JAX and Optax, which gazeslam itself does not.
"""

import sys
from pathlib import Path

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import optax
from fixation_splits import split

from gazeslam.attention.maps.pyramid import blur, size_of
from gazeslam.attention.models.blend import Blend, plain_cues
from gazeslam.attention.models.context import WEIGHTS_PATH, read_context
from gazeslam.attention.settings import BlendSettings
from gazeslam.saliency.fixations.datasets import Stimulus

WIDTH, HEIGHT, CHANNELS = 80, 60, 16
VIEWS, BATCH, STEPS = 12, 16, 500
SHARES = {"mit1003": 0.6, "osie": 0.34, "displays": 0.06}
# So few pictures are soon learned by heart. Cues are offset at random or left out, and weights decay fast.
CUE_NOISE, CUE_DROPOUT, WEIGHT_DECAY = 0.4, 0.1, 2.5


def search_display(rng: np.random.Generator) -> Stimulus:
    """One item of an odd colour among many. Photographs alone would teach that green is never looked at."""
    ground, common, odd = rng.integers(0, 256, (3, 3)).tolist()
    image, side = np.full((240, 320, 3), np.mean(ground), np.uint8), rng.integers(4, 8)
    places = (np.indices((side, side)).reshape(2, -1).T + rng.uniform(0.4, 0.6, (side * side, 2))) / side
    places, shape = rng.permutation(places), (rng.uniform(5, 180 / side, 2), rng.uniform(0, 180))
    for index, place in enumerate(places):
        corners = cv2.boxPoints((place * size_of(image), *shape)).astype(np.int32)
        cv2.fillPoly(image, [corners], common if index else odd)
    return Stimulus("display", image, rng.normal(places[0], 0.03, (100, 2)), None)


def example(stimulus: Stimulus, view: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The network's input, the log of the other cues' product, and the fixations' density."""
    image, points = stimulus.image, stimulus.fixations
    if view >= 2:
        kept = rng.uniform(0.75, 1) * rng.uniform(0.92, 1, 2)
        corner = (1 - kept) * rng.random(2)
        (left, top), (right, bottom) = (np.array([corner, corner + kept]) * size_of(image)).astype(int)
        saturation = rng.uniform(0.6, 1.25)
        mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.uniform(0.95, 1.05, (3, 1))
        image = cv2.transform(image[top:bottom, left:right], mixing * rng.uniform(0.75, 1.15))
        points = (points - corner) / kept
    counts = np.histogram2d(*points.T[::-1], (4 * HEIGHT, 4 * WIDTH), [(0, 1), (0, 1)])[0]
    if view % 2:
        image, counts = cv2.flip(image, 1), cv2.flip(counts, 1)
    logs, cues = plain_cues(image)
    density = cv2.resize(blur(counts, 1.5), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    product = cv2.resize(np.tensordot(Blend(BlendSettings()).powers[:-1], logs, 1), (WIDTH, HEIGHT))
    return cv2.resize(cues, (WIDTH // 2, HEIGHT // 2)), product, np.float32(density / density.sum())


def resize(maps: jax.Array, size: tuple[int, int]) -> jax.Array:
    return jax.image.resize(maps, (*size[::-1], *maps.shape[2:]), "linear", antialias=False)


def smooth(values: jax.Array, sigma_cells: jax.Array | float) -> jax.Array:
    down, across = (
        jax.nn.softmax(-0.5 * ((jnp.arange(side)[:, None] - jnp.arange(side)) / sigma_cells) ** 2)
        for side in values.shape
    )
    return down @ values @ across.T


def fixation_settings(genes: jax.Array) -> dict[str, jax.Array]:
    exponent, sigma_cells, odds, centre_sigma = jnp.exp(genes)
    return {
        "fixation_exponent": exponent,
        "fixation_blur": sigma_cells / np.sqrt(WIDTH * HEIGHT),
        "centre_weight": odds / (1 + odds),
        "centre_sigma": centre_sigma,
    }


def nss(parameters: tuple, cues: jax.Array, product: jax.Array, density: jax.Array) -> jax.Array:
    """`Blend.combine`, `fixation_map` and the score, in a form that has a gradient."""
    weights, genes = parameters
    exponent, blur_share, centre_weight, centre_sigma = fixation_settings(genes).values()
    logs = product + resize(read_context(cues, weights, resize), (WIDTH, HEIGHT))
    values = (smooth(jnp.exp(logs - logs.max()), 0.8) + 1e-6) ** exponent
    down, across = ((jnp.arange(side) + 0.5) / side - 0.5 for side in (HEIGHT, WIDTH))
    centre = jnp.exp(-0.5 * (down[:, None] ** 2 + across**2) / centre_sigma**2)
    values = smooth(values, blur_share * np.sqrt(values.size)) * (1 - centre_weight + centre_weight * centre)
    return ((values * density).sum() - values.mean()) / values.std()


def first_weights(cues: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    def drawn(inputs: int, outputs: int, gain: float) -> np.ndarray:
        return np.float32(rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs)))

    return {
        "own": drawn(cues, CHANNELS, 1),
        "scene": drawn(CHANNELS, CHANNELS, 0.3),
        "near": drawn(9 * CHANNELS, CHANNELS, 1),
        "far": drawn(9 * CHANNELS, CHANNELS, 0.5),
        "from_cues": drawn(cues, 1, 0),
        **{name: drawn(CHANNELS, 1, 0) for name in ("from_own", "from_around")},
        **{name: np.zeros(CHANNELS, np.float32) for name in ("own_bias", "near_bias")},
    }


def main(data: Path) -> None:
    rng, examples, chances = np.random.default_rng(0), [], []
    for name, share in SHARES.items():
        if name == "displays":
            views = [example(search_display(rng), 0, rng) for _ in range(400)]
        else:
            views = [example(each, view, rng) for each in split(data, name).training for view in range(VIEWS)]
        examples += views
        chances += [share / len(views)] * len(views)
    cues, products, densities = map(np.array, zip(*examples, strict=True))
    parameters = first_weights(cues.shape[-1], rng), jnp.log(jnp.array([1, 1.5, 5, 0.24]))
    optimiser = optax.adamw(
        optax.warmup_cosine_decay_schedule(0, 0.01, 20, STEPS),
        b2=0.98,
        weight_decay=WEIGHT_DECAY,
        mask=lambda tree: jax.tree.map(lambda array: array.ndim == 2, tree),
    )
    state = optimiser.init(parameters)

    @jax.jit
    def step(parameters: tuple, state: optax.OptState, *batch: np.ndarray) -> tuple:
        slopes = jax.grad(lambda each: -jax.vmap(nss, (None, 0, 0, 0))(each, *batch).mean())(parameters)
        updates, state = optimiser.update(slopes, state, parameters)
        return optax.apply_updates(parameters, updates), state

    for _ in range(STEPS):
        rows, shape = rng.choice(len(cues), BATCH, p=chances), (BATCH, 1, 1, cues.shape[-1])
        shown = (cues[rows] + rng.normal(0, CUE_NOISE, shape)) * (rng.random(shape) > CUE_DROPOUT)
        parameters, state = step(
            parameters, state, shown / (1 - CUE_DROPOUT), products[rows], densities[rows]
        )
    np.savez(WEIGHTS_PATH, **parameters[0])
    for name, value in fixation_settings(parameters[1]).items():
        print(f"{name} = {value:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
