"""A user's saliency model inside a run."""

from typing import Any

from gazeslam.base.factories import named_parameters
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame


class OwnSaliency:
    """The model may have a memory, so it sees a frame at most once, and never for the sake of a picture."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._wants_time = "time_s" in named_parameters(model.saliency)
        self._time_s = 0.0
        self._is_fresh = False
        self.latest: tuple[Array, Any] | None = None  # an image and its map

    def begin(self, frame: Frame) -> None:
        self._time_s, self._is_fresh = frame.time_s, False
        if frame.image is not None and getattr(self._model, "every_frame", False):
            self.saliency(frame.image)

    def saliency(self, image: Array) -> Any:
        if not (self._is_fresh and self.latest and self.latest[0] is image):
            asked = {"time_s": self._time_s} if self._wants_time else {}
            self.latest, self._is_fresh = (image, self._model.saliency(image, **asked)), True
        return self.latest[1]
