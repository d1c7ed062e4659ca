"""The default method: flow that the background leaves unexplained, grown into objects by their colours."""

import cv2
import numpy as np

from gazeslam.attention.images import to_grey
from gazeslam.attention.motion.warping import colour_difference, is_inside, lengths, pixel_grid, sample
from gazeslam.base.jit import compiled

_FIT_SAMPLES = np.s_[4::9, 4::9]
_SURROUND_PX = 45
_SLOWEST_PX = 0.1
_NOISE_MULTIPLE = 2.5  # of the frame's median residual
_OBJECT_SHARE = 0.45  # of the known objects' mean residual
_IMAGE_NOISE_LEVELS = 2.0
_VOTE_MEMORY = 0.4
_COLOUR_MEMORY = 0.95
_COLOUR_WEIGHT = 2.0
_BIAS_LOG_ODDS = -0.4
_SPREAD_PX = 8.0
_SPREAD_LEVELS = 75.0  # summed over the channels
_COLOUR_BINS = 4096
_WEAKEST_PART = 0.05  # of the strongest
_LEAST_MEAN_VOTE = 0.35


class ResidualModel:
    """Carries motion votes and colour statistics from frame to frame. No place in the image is favoured."""

    def __init__(self, first_rgb: np.ndarray) -> None:
        self._previous_rgb = first_rgb
        self._flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)
        self._flow.setPatchStride(6)
        self._flow.setGradientDescentIterations(8)
        self._belief = np.zeros(first_rgb.shape[:2], np.float32)
        self._votes: np.ndarray | None = None
        self._colour_counts = np.zeros((2, _COLOUR_BINS))  # of objects, and of what surrounds them

    def step(self, image_rgb: np.ndarray) -> np.ndarray:
        """The probability that each pixel belongs to a moving object."""
        flow_px = self._flow.calc(to_grey(image_rgb), to_grey(self._previous_rgb), None)
        came_from_uv = pixel_grid(image_rgb.shape) + flow_px
        expected = sample(self._belief, came_from_uv)
        votes = _motion_votes(image_rgb, self._previous_rgb, came_from_uv, expected)
        if self._votes is not None:
            votes += _VOTE_MEMORY * (sample(self._votes, came_from_uv) - votes)
        self._previous_rgb, self._votes = image_rgb, votes
        links = _links(image_rgb)
        belief = self._weigh_colours(image_rgb, _spread(votes.copy(), *links))
        belief = _spread(belief, *(link * link * link for link in links))
        self._belief = _drop_weak_parts(belief, votes, expected)
        return self._belief

    def _weigh_colours(self, image_rgb: np.ndarray, belief: np.ndarray) -> np.ndarray:
        """Learn the colours of what moves and of its surroundings, and multiply the odds by their ratio."""
        bins = _colour_bins(image_rgb)
        moving = (belief > 0.5).astype(np.float32)
        around = (1 - moving) * (np.minimum(5 * cv2.blur(moving, (_SURROUND_PX,) * 2), 1) + 0.05)
        self._colour_counts *= _COLOUR_MEMORY
        self._colour_counts += [np.bincount(bins.ravel(), w.ravel(), _COLOUR_BINS) for w in (moving, around)]
        shares = self._colour_counts / (self._colour_counts.sum(axis=1, keepdims=True) + 1) + 2e-4
        ratios = (np.exp(_BIAS_LOG_ODDS) * (shares[0] / shares[1]) ** _COLOUR_WEIGHT).astype(np.float32)
        support = belief * ratios[bins]
        return support / (support + 1.001 - belief)


def _motion_votes(
    image_rgb: np.ndarray, previous_rgb: np.ndarray, came_from_uv: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """Near 1 where the flow is not the background's, and also matches the previous frame better."""
    background_uv = _background_places(came_from_uv, expected)
    residual_px = _local_residual(came_from_uv - background_uv, expected)
    threshold_px = max(
        _SLOWEST_PX,
        _NOISE_MULTIPLE * float(np.median(residual_px[::3, ::3])),
        _OBJECT_SHARE * float(np.vdot(residual_px, expected) / (expected.sum() + 1)),
    )
    odds = np.square(np.square(residual_px / threshold_px))
    static_error, moving_error = (
        cv2.boxFilter(colour_difference(image_rgb, sample(previous_rgb, places_uv)), cv2.CV_32F, (3, 3))
        for places_uv in (background_uv, came_from_uv)
    )
    # Flow bleeds from an object into plain ground, where it explains nothing that the background does not.
    gain = np.clip((static_error - 0.5 * moving_error) / (_IMAGE_NOISE_LEVELS + 0.5 * static_error), 0, 1)
    return odds / (1 + odds) * gain * is_inside(background_uv)


def _background_places(came_from_uv: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Where each pixel came from, by one homography fitted to the flow outside the known objects."""
    grid = pixel_grid(expected.shape)
    free = expected[_FIT_SAMPLES] < 0.3
    # A subject that grows to fill the view, or a cut, must not leave the background without a say.
    free |= free.mean() < 0.4
    homography, _ = cv2.findHomography(
        grid[_FIT_SAMPLES][free], came_from_uv[_FIT_SAMPLES][free], cv2.RANSAC, 0.5, maxIters=100
    )
    return came_from_uv if homography is None else cv2.perspectiveTransform(grid, homography)


def _local_residual(residual_px: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The residual's length, forgiving what the background nearby shares: that is parallax."""
    weight = 1.001 - cv2.dilate(np.minimum(2 * expected, 1), np.ones((7, 7)))
    u, v = cv2.split(residual_px)
    window = (_SURROUND_PX, _SURROUND_PX)
    sum_u, sum_v, total = (
        cv2.blur(cv2.blur(part, window), window) for part in (u * weight, v * weight, weight)
    )
    return np.minimum(lengths(residual_px), cv2.magnitude(u - sum_u / total, v - sum_v / total))


def _colour_bins(image_rgb: np.ndarray) -> np.ndarray:
    luma, red, blue = cv2.split(cv2.cvtColor(image_rgb, cv2.COLOR_RGB2YCrCb))
    chroma_bins = np.clip((np.arange(256) - 128) // 6 + 8, 0, 15).astype(np.uint8)
    chroma = cv2.LUT(red, chroma_bins) * 16 + cv2.LUT(blue, chroma_bins)
    return (luma >> 4).astype(np.intp) * 256 + chroma


def _links(image_rgb: np.ndarray) -> tuple[np.ndarray, ...]:
    """How freely belief passes from each pixel to its right and lower neighbours: not across an edge."""
    by_step = np.exp(-1 / _SPREAD_PX - 3 * np.arange(256, dtype=np.float32) / _SPREAD_LEVELS)
    steps = cv2.absdiff(image_rgb[:, 1:], image_rgb[:, :-1]), cv2.absdiff(image_rgb[1:], image_rgb[:-1])
    return tuple(cv2.LUT(cv2.transform(step, np.full((1, 3), 1 / 3)), by_step) for step in steps)


@compiled
def _spread(values: np.ndarray, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Edge-aware smoothing in place, by a recursive filter in each of four directions."""
    height, width = values.shape
    for u in range(1, width):
        for v in range(height):
            values[v, u] += right[v, u - 1] * (values[v, u - 1] - values[v, u])
    for u in range(width - 2, -1, -1):
        for v in range(height):
            values[v, u] += right[v, u] * (values[v, u + 1] - values[v, u])
    for v in range(1, height):
        for u in range(width):
            values[v, u] += down[v - 1, u] * (values[v - 1, u] - values[v, u])
    for v in range(height - 2, -1, -1):
        for u in range(width):
            values[v, u] += down[v, u] * (values[v + 1, u] - values[v, u])
    return values


def _drop_weak_parts(belief: np.ndarray, votes: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Clear parts that only have a mover's colour, or are small beside the strongest. Old ones count more."""
    moving = belief > 0.5
    count, labels = cv2.connectedComponents(moving.view(np.uint8))
    strengths = np.bincount(labels[moving], expected[moving] + 0.2, count)
    strengths *= np.bincount(labels[moving], votes[moving] - _LEAST_MEAN_VOTE, count) > 0
    kept = strengths > _WEAKEST_PART * strengths.max()
    return belief * cv2.dilate(kept.view(np.uint8)[labels], np.ones((3, 3)))
