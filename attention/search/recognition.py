"""Whether a close-up shows a known picture: SIFT proposes a placing, and the pixels must then agree."""

from dataclasses import dataclass

import cv2
import numpy as np

from gazeslam.attention.images import to_grey, to_rgb
from gazeslam.attention.maps.pyramid import blur, resize, shrink, size_of
from gazeslam.attention.sift import Features, detect_features

_REFERENCE_PIXELS = 288 * 288
_REFERENCE_FEATURES = 400
_SQUEEZES = (1.0, 0.5)  # SIFT alone fails on a face that is turned more than about 50 degrees
_RATIO = 0.82
_INLIER_PX = 4.0
_LEAST_INLIERS = 4
_TEMPLATE_PIXELS = 64 * 64
_LEAST_VISIBLE_SHARE = 0.15
# Either the pixels agree closely, or they agree roughly and many features do: a solid or part-hidden object.
_CLOSE_LIKENESS, _ROUGH_LIKENESS, _MANY_INLIERS = 0.75, 0.4, 15
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True, slots=True)
class Recognition:
    image_from_picture: np.ndarray
    """A homography to pixels, from the picture as a unit square."""
    inliers: int
    likeness: float
    """The correlation of fine detail between the picture and what lies under it."""
    visible_share: float
    """How much of the picture falls inside the image that was checked."""

    @property
    def outline_uv(self) -> np.ndarray:
        return transform(self.image_from_picture, UNIT_SQUARE)

    @property
    def is_close(self) -> bool:
        return self.likeness >= _CLOSE_LIKENESS


class KnownPicture:
    def __init__(self, image: np.ndarray) -> None:
        grey = to_grey(shrink(image, _REFERENCE_PIXELS))
        self._views = []
        for squeeze in _SQUEEZES:
            view = resize(grey, (max(round(squeeze * grey.shape[1]), 1), grey.shape[0]))
            points_uv, descriptors = detect_features(view, _REFERENCE_FEATURES)
            self._views.append(
                Features(transform(np.linalg.inv(_pixels_from_unit(view)), points_uv), descriptors)
            )
        self._template = to_rgb(shrink(image, _TEMPLATE_PIXELS))

    @property
    def can_be_recognised(self) -> bool:
        """False for a picture with too little detail for SIFT."""
        return len(self._views[0].points_uv) >= _LEAST_INLIERS

    def recognise(self, features: Features, image: np.ndarray) -> Recognition | None:
        """Match `features`, which lie in `image` but need not come from all of it."""
        for view in self._views:
            placing = _place(view, features)
            if placing is not None and (found := self._check(*placing, image)):
                return found
        return None

    def _check(self, image_from_picture: np.ndarray, inliers: int, image: np.ndarray) -> Recognition | None:
        image_from_picture = _align(self._template, image_from_picture, image)
        seen, visible = _rectify(image, image_from_picture, self._template, 0)
        if visible.mean() < _LEAST_VISIBLE_SHARE or not _is_plausible(image_from_picture):
            return None
        likeness = _likeness(self._template, seen, visible)
        needed = _ROUGH_LIKENESS if inliers >= _MANY_INLIERS else _CLOSE_LIKENESS
        return (
            Recognition(image_from_picture, inliers, likeness, float(visible.mean()))
            if likeness >= needed
            else None
        )


def transform(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def _pixels_from_unit(image: np.ndarray) -> np.ndarray:
    width, height = size_of(image)
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])


def _place(view: Features, seen: Features) -> tuple[np.ndarray, int] | None:
    source, target = _match(view, seen)
    if len(source) < _LEAST_INLIERS:
        return None
    affine, agree = cv2.estimateAffine2D(source, target, ransacReprojThreshold=_INLIER_PX, maxIters=400)
    if affine is None or agree.sum() < _LEAST_INLIERS:
        return None
    placings = [(np.vstack([affine, [0, 0, 1]]), int(agree.sum()))]
    if agree.sum() >= _MANY_INLIERS:  # fewer points do not pin a perspective down
        homography, agree = cv2.findHomography(source, target, cv2.USAC_DEFAULT, _INLIER_PX)
        if homography is not None:
            placings.insert(0, (homography, int(agree.sum())))
    return next((placing for placing in placings if _is_plausible(placing[0])), None)


def _match(view: Features, seen: Features) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of points that pass Lowe's ratio test, each place on either side used once."""
    if len(view.points_uv) < 2 or len(seen.points_uv) == 0:
        return np.empty((0, 2)), np.empty((0, 2))
    likeness = seen.descriptors @ view.descriptors.T
    rows, nearest = np.arange(len(likeness)), likeness.argmax(axis=1)
    best = likeness[rows, nearest]
    likeness[rows, nearest] = -1
    passed = np.flatnonzero(1 - best < _RATIO**2 * (1 - likeness.max(axis=1)))
    passed = passed[np.argsort(-best[passed], kind="stable")]
    for places in (view.points_uv[nearest], seen.points_uv):
        passed = passed[np.sort(np.unique(places[passed] @ (1, 1j), return_index=True)[1])]
    return view.points_uv[nearest[passed]], seen.points_uv[passed].astype(float)


def _is_plausible(image_from_picture: np.ndarray) -> bool:
    """A camera neither mirrors a picture, nor folds it, nor shrinks it to a sliver."""
    depths = UNIT_SQUARE @ image_from_picture[2, :2] + image_from_picture[2, 2]
    if not (depths.min() > 0.2 * depths.max()):
        return False
    outline = transform(image_from_picture, UNIT_SQUARE).astype(np.float32)
    area_px2 = cv2.contourArea(outline, oriented=True)
    return bool(area_px2 > 16**2 and area_px2 > 0.01 * cv2.arcLength(outline, True) ** 2)


def _rectify(
    image: np.ndarray, image_from_picture: np.ndarray, template: np.ndarray, margin_px: int
) -> tuple[np.ndarray, np.ndarray]:
    """What lies under the picture and its margin, at the template's scale, and where the image has it."""
    fine_width, fine_height = (3 * (side + 2 * margin_px) for side in size_of(template))
    template_from_fine = np.array([[1, 0, -1 - 3 * margin_px], [0, 1, -1 - 3 * margin_px], [0, 0, 3]])
    image_from_fine = image_from_picture @ np.linalg.inv(_pixels_from_unit(template)) @ template_from_fine
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    fine = cv2.warpPerspective(
        image, image_from_fine, (fine_width, fine_height), None, flags, cv2.BORDER_REPLICATE
    )
    seen = cv2.resize(fine, (fine_width // 3, fine_height // 3), interpolation=cv2.INTER_AREA)
    centres = 3 * np.indices(seen.shape[:2]).reshape(2, -1)[::-1].T + 1
    u, v = transform(image_from_fine, centres).T
    visible = (u >= 0) & (u < image.shape[1]) & (v >= 0) & (v < image.shape[0])
    return to_rgb(seen), visible.reshape(seen.shape[:2])


def _align(template: np.ndarray, image_from_picture: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Refine a placing on the pixels, which a handful of features leaves a few per cent off."""
    margin_px = 8
    seen, visible = _rectify(image, image_from_picture, template, margin_px)
    start = np.array([[1, 0, margin_px], [0, 1, margin_px], [0, 0, 1]], np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)
    try:
        _, warp = cv2.findTransformECC(
            to_grey(template),
            to_grey(seen),
            start.copy(),
            cv2.MOTION_HOMOGRAPHY,
            stop,
            visible.view(np.uint8),
            3,
        )
    except cv2.error:  # how OpenCV says that the two are unalike
        return image_from_picture
    template_from_picture = _pixels_from_unit(template)
    correction = np.linalg.inv(template_from_picture) @ np.linalg.inv(start) @ warp @ template_from_picture
    is_small = np.abs(transform(correction, UNIT_SQUARE) - UNIT_SQUARE).max() < 0.3
    return image_from_picture @ correction if is_small else image_from_picture


def _likeness(template: np.ndarray, seen: np.ndarray, visible: np.ndarray) -> float:
    first, second = (
        (blur(each, 0.9) - blur(each, 3.5))[visible].ravel()
        for each in (template.astype(np.float32), seen.astype(np.float32))
    )
    return float(first @ second) / (float(np.linalg.norm(first) * np.linalg.norm(second)) or 1.0)
