"""Small pictures of each landmark's first view, and of the view that closed a loop with it."""

from collections import deque

import cv2

from gazeslam.attention.images import to_rgb
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame

SIDE_PX = 64
_RECENT_FRAMES = 100  # a trajectory becomes a landmark well within this
_MAX_CLOSURES = 10_000
_RECENT_BYTES = 48 * 2**20


class Thumbnails:
    """A watcher. It keeps JPEG files, of one or two kilobytes each."""

    def __init__(self) -> None:
        self.first_views: dict[int, bytes] = {}
        self.closing_views: dict[tuple[float, int], bytes] = {}  # by time and landmark
        self._first_frame: Frame | None = None
        self._recent: deque[Frame] = deque(maxlen=_RECENT_FRAMES)

    def forget_all_but(self, landmark_ids: Array) -> None:
        """Keeps a long run's memory bounded. A landmark that closed a loop is never forgotten."""
        kept = {*landmark_ids.tolist(), *(id_ for _, id_ in self.closing_views)}
        self.first_views = {id_: view for id_, view in self.first_views.items() if id_ in kept}

    def add_patches(self, landmark_ids: Array, patches_rgb: Array) -> None:
        """A map's own patches stand in for the first views that an earlier run saw."""
        for id_, patch in zip(landmark_ids.tolist(), patches_rgb, strict=True):
            if id_ not in self.first_views:
                self.first_views[id_] = _jpeg(patch)

    def first_image(self) -> bytes | None:
        """As the estimator got it, with the pixels that it may not use tinted red."""
        frame = self._first_frame
        if frame is None or frame.image is None:
            return None
        image = to_rgb(frame.image).copy()
        if frame.hidden is not None:
            image[frame.hidden] = image[frame.hidden] // 2 + (110, 0, 0)
        return _jpeg(image)

    def __call__(self, frame: Frame, estimate: Estimate) -> None:
        if frame.image is None:
            return
        self._first_frame = self._first_frame or frame
        self._recent.append(frame)
        if len(self._recent) * frame.image.nbytes > _RECENT_BYTES:
            self._recent.popleft()
        for new in estimate.new_landmarks:
            first = next((old for old in reversed(self._recent) if old.time_s == new.first_time_s), None)
            if first and first.image is not None and new.first_pixel_uv is not None:
                self.first_views[new.landmark_id] = _cut_out(first.image, new.first_pixel_uv)
        for match in estimate.matches:
            if match.closes_loop and match.pixel_uv is not None and len(self.closing_views) < _MAX_CLOSURES:
                self.closing_views[frame.time_s, match.landmark_id] = _cut_out(frame.image, match.pixel_uv)


def _cut_out(image: Array, centre_uv: tuple[float, float]) -> bytes:
    side_px = max(SIDE_PX, image.shape[0] * SIDE_PX // 240)
    patch = cv2.getRectSubPix(image, (side_px, side_px), tuple(map(float, centre_uv)))
    return _jpeg(cv2.resize(patch, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA))


def _jpeg(patch: Array) -> bytes:
    patch_bgr = patch[..., ::-1] if patch.ndim == 3 else patch
    return cv2.imencode(".jpg", patch_bgr, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
