import cv2
import numpy as np
import pytest


def texture(rng, shape, tint):
    blotches = cv2.resize(rng.uniform(0.45, 1, (shape[0] // 6, shape[1] // 6)), shape[::-1])
    return (blotches[..., None] * tint).astype(np.uint8)


@pytest.fixture
def clip():
    """A function that films (mask, colour, start_uv, step_uv) sprites with a panning camera."""

    def film(*sprites, frames=12):
        rng = np.random.default_rng(0)
        ground = texture(rng, (180, 320 + 2 * frames), (170, 190, 170))
        skins = [texture(rng, shape.shape, colour) for shape, colour, _, _ in sprites]
        for number in range(frames):
            image, masks = ground[:, 2 * number : 2 * number + 320].copy(), []
            for (shape, _, start_uv, step_uv), skin in zip(sprites, skins, strict=True):
                u, v = np.add(start_uv, np.multiply(step_uv, number))
                masks.append(np.zeros((180, 320), bool))
                masks[-1][v : v + shape.shape[0], u : u + shape.shape[1]] = shape
                image[masks[-1]] = skin[shape]
            yield cv2.add(image, rng.integers(0, 4, image.shape, np.uint8)), masks

    return film
