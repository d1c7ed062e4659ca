"""`gazeslam route learn`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gazeslam.attention.attend import Attention
from gazeslam.attention.settings import AttentionSettings
from gazeslam.base.destinations import choose_file, guarded, protect
from gazeslam.base.errors import InputError
from gazeslam.base.settings import Settings
from gazeslam.base.text import Progress
from gazeslam.routes.files import iter_pass, write_route
from gazeslam.scenarios.validation import validate
from gazeslam.slam.routes.learner import RouteLearner
from gazeslam.slam.routes.views import ATTENTION


class LearningSettings(Settings):
    attention: AttentionSettings = AttentionSettings()


@guarded("route learn")
def learn_route(
    frames: Path | str,
    out: Path | str | None = None,
    *,
    odometry: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Learn a route from a folder of frames or a video, and save it, by default as `route.npz`.

    `odometry` is a trajectory file with a pose for each frame. `settings` takes the `attention.` keys.
    Returns the file as `route`, and the counts of `frames`, `key_frames` and `landmarks`.
    """
    protect(frames, odometry)
    path = choose_file(out, Path("route.npz"), overwrite)
    chosen = validate(LearningSettings, {"attention": dict(ATTENTION)}, "settings", settings)
    learner = RouteLearner(Attention(chosen.attention))
    count = 0
    for name, image, travel_m in iter_pass(Path(frames), odometry, progress):
        learner.add(name, image, travel_m)
        count += 1
    route = learner.finish()
    if route is None:
        raise InputError(f"{frames}: every frame is blank, so there is no landmark to learn")
    write_route(path, route)
    return {"route": path, "frames": count, "key_frames": route.key_frames, "landmarks": route.landmarks}
