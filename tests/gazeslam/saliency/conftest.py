import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def viewings():
    """Six pictures of a red disc, each with some fixations (x, y) on the disc."""
    random, made = np.random.default_rng(0), []
    for _ in range(6):
        image = random.normal(120, 2, (120, 160, 3)).astype(np.uint8)
        centre = random.integers(25, (135, 95))
        cv2.circle(image, centre, 8, (220, 30, 30), -1)
        places = np.unique(np.rint(centre + random.normal(0, 5, (20, 2))).astype(int), axis=0)
        made.append((image, places))
    return made


@pytest.fixture
def dataset(tmp_path, viewings):
    (tmp_path / "set" / "images").mkdir(parents=True)
    lines = ["image,x,y"]
    for number, (image, places) in enumerate(viewings, 1):
        cv2.imwrite(str(tmp_path / "set" / "images" / f"{number}.png"), image[..., ::-1])
        lines += [f"{number}.png,{x + 0.5},{y + 0.5}" for x, y in places]
    (tmp_path / "set" / "fixations.csv").write_text("\n".join(lines))
    return tmp_path / "set"
