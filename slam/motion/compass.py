"""A visual compass: whether a picture follows from the last good one, and by what turn.

It needs no landmark, so it speaks when they are gone.
"""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from gazeslam.attention.gist import gist_of, turned_likeness
from gazeslam.base.jit import compiled
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.geometry import Array, rotation_from_rpy

Kind = Literal["unknown", "same", "shifted", "stirred", "cut"]

_WIDTH_CELLS, _STRIPS = 96, 6
_NEAREST_M, _TYPICAL_M, _FARTHEST_BASELINE_M = 0.35, 2.5, 0.3
_NOISE_GREY = 1.0
_STEEPEST_SINE = 0.7  # of the camera's tilt
# A strip's evidence is minus the logarithm of the share of it that the other picture leaves unexplained.
_SAME, _SHIFTED, _SHIFTED_SHARE, _SHIFTED_LEAD = 2.5, 0.45, 0.12, 0.2
_STRIP_EVIDENCE, _NEAR_CELLS, _WHOLE_STRIPS = 0.6, 4, 4  # so many strips must bear a shift out, or nearly
_FARTHEST_TURN_SHARE, _WIDEST_HALF_FOV_RAD = 0.7, 0.8
_STRIP_HEIGHT_SHARE = 0.8  # of the picture
_UNEXPLAINED_FLOOR = 0.02  # the least share, so that no strip's evidence is infinite
_CHANGE_CELLS, _CHANGE_GREY, _BORNE_OUT_SHARE = 64, 5.0, 0.7
# The share of the cells that must change for a cut. Cells on plain walls do not change even at a cut, so a
# smaller share is enough when the gists are unrelated too.
_CUT_SHARE, _UNRELATED_CUT_SHARE = 0.38, 0.25
# Likenesses of the two gists: of different places at most, of one place at least, and a telling gain.
_UNRELATED, _RELATED, _TELLING_GAIN = 0.33, 0.43, 0.13
_PLAIN_GREY, _BUSY_GREY = 5.0, 25.0  # the mean of the cells' absolute Laplacian
CLEAR_TURN_RAD = 0.05
_SWING_RAD = 0.15  # of the camera between the pictures, beyond which their timing matters too much


class Continuity(NamedTuple):
    """`shifted` means that the whole picture has moved aside, and `stirred` that only a part of it has."""

    kind: Kind = "unknown"
    turn_rad: float = 0.0  # beyond what the filter has it, at which the two pictures are most alike


def compare_pictures(
    camera: Camera, hidden: Array | None, before: tuple[Array, Array], after: tuple[Array, Array]
) -> Continuity:
    """Each is a grey picture with the pose that the filter gives its camera."""
    (old_grey, old_pose), (grey, pose) = before, after
    step_m = (pose[:3, 3] - old_pose[:3, 3]) @ pose[:3, :3]
    rotation = pose[:3, :3].T @ old_pose[:3, :3]
    is_turned_away = rotation[2, 2] < np.cos(_FARTHEST_TURN_SHARE * camera.half_fov_rad)
    if np.hypot(*step_m[::2]) > _FARTHEST_BASELINE_M or is_turned_away:
        return Continuity()
    found = Continuity()
    if abs(pose[2, 2]) < _STEEPEST_SINE:  # a turn of the robot spins a steeper picture
        found = _compare_edges(camera, hidden, old_grey, grey, rotation, step_m)
    if found.kind in ("same", "shifted"):
        return found
    turned = (rotation_from_rpy(0.0, 0.0, found.turn_rad) @ pose[:3, :3]).T @ old_pose[:3, :3]
    return found._replace(kind=_second_opinion(camera, old_grey, grey, found, rotation, turned))


def _second_opinion(
    camera: Camera, old_grey: Array, grey: Array, found: Continuity, rotation: Array, turned: Array
) -> Kind:
    """Where the edges leave doubt, by the gists and by the cells that have changed.

    `rotation` between the cameras is the filter's, and `turned` is with the turn that the edges suggest.
    """
    old_gist, detail_grey = gist_of(old_grey), min(_detail_grey(old_grey), _detail_grey(grey))
    likeness, likeness_turned = (
        turned_likeness(grey, camera.homography(each.T), old_gist)[0] for each in (rotation, turned)
    )
    # Fine texture defeats both the edges and the cells, but no passer-by can mislead them there.
    is_busy = detail_grey > _BUSY_GREY and rotation[2, 2] > np.cos(_SWING_RAD)
    is_telling = is_busy or (detail_grey > _PLAIN_GREY and likeness_turned > likeness + _TELLING_GAIN)
    if is_telling and likeness_turned > _RELATED and abs(found.turn_rad) > CLEAR_TURN_RAD:
        return "shifted"
    changes = _changes(camera, old_grey, grey, rotation)
    if found.kind == "stirred":
        # In a bare room a passer-by has all the edges, but the turn that follows them fits the walls worse.
        is_borne_out = _changes(camera, old_grey, grey, turned).mean() <= _BORNE_OUT_SHARE * changes.mean()
        return "shifted" if is_borne_out else "stirred"
    # The scene turns but the shading of the lens stays put, and a blank wall shows nothing else.
    changed_share = (changes & _changes(camera, old_grey, grey, np.eye(3))).mean()
    if max(likeness, likeness_turned) < _UNRELATED:
        is_cut = is_busy or changed_share > _UNRELATED_CUT_SHARE
    else:
        is_cut = likeness < _RELATED and changed_share > _CUT_SHARE
    return "cut" if is_cut else "unknown"


def _detail_grey(grey: Array) -> float:
    cells = cv2.resize(grey, (_CHANGE_CELLS, _CHANGE_CELLS * 3 // 4), interpolation=cv2.INTER_AREA)
    return float(np.abs(cv2.Laplacian(cells, cv2.CV_32F)).mean())


def _compare_edges(
    camera: Camera, hidden: Array | None, old_grey: Array, grey: Array, rotation: Array, step_m: Array
) -> Continuity:
    """By the NCC of upright strips, on a cylinder about the camera, where a turn is a pure shift."""
    cell_rad = 2 * min(camera.half_fov_rad, _WIDEST_HALF_FOV_RAD) / _WIDTH_CELLS
    azimuths_rad = (np.arange(_WIDTH_CELLS) - (_WIDTH_CELLS - 1) / 2) * cell_rad
    old = _outline(camera, hidden, old_grey, rotation, azimuths_rad)
    evidence, most = _match_strips(old, _outline(camera, hidden, grey, np.eye(3), azimuths_rad))
    middles_rad = azimuths_rad.reshape(_STRIPS, -1).mean(axis=1)
    right_m, _, ahead_m = step_m
    slides = (right_m * np.cos(middles_rad) - ahead_m * np.sin(middles_rad)) / cell_rad  # of a wall 1 m away
    totals, typical = _total_evidence(evidence, slides)
    best, unturned = int((totals + typical).argmax()), _WIDTH_CELLS // 2
    turn_rad = float((unturned - best) * cell_rad)
    least_lead = max(_SHIFTED, _SHIFTED_SHARE * most, _SHIFTED_LEAD * totals[unturned])
    if totals[best] - totals[unturned] <= least_lead:
        return Continuity("same" if totals[unturned] > _SAME else "unknown", turn_rad)
    by_strip = evidence[:, max(best - _NEAR_CELLS, 0) : best + _NEAR_CELLS + 1].max(axis=1)
    is_whole = np.count_nonzero(by_strip > _STRIP_EVIDENCE) >= _WHOLE_STRIPS
    return Continuity("shifted" if is_whole else "stirred", turn_rad)


def _changes(camera: Camera, old: Array, new: Array, rotation: Array) -> "np.ma.MaskedArray":
    """Which cells have changed, whatever the exposure. Those that only one picture shows are masked."""
    size, square = (_CHANGE_CELLS, round(_CHANGE_CELLS * camera.height / camera.width)), np.ones((3, 3))
    old = cv2.resize(old, size, interpolation=cv2.INTER_AREA) + np.float32(1)
    new = cv2.resize(new, size, interpolation=cv2.INTER_AREA) + np.float32(1)
    fx, fy, cx, cy = np.array(camera.intrinsics[:4]) * _CHANGE_CELLS / camera.width
    projection = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    expected = cv2.warpPerspective(old, projection @ rotation @ np.linalg.inv(projection), size)
    is_shared = cv2.erode(expected, square) > 0
    if is_shared.any():
        expected *= np.median(new[is_shared] / expected[is_shared])
    highest, lowest = cv2.dilate(expected, square), cv2.erode(expected, square)
    return np.ma.masked_array((new > highest + _CHANGE_GREY) | (new < lowest - _CHANGE_GREY), ~is_shared)


def _outline(
    camera: Camera, hidden: Array | None, grey: Array, rotation: Array, azimuths_rad: Array
) -> Array:
    """Without its rows' slow changes, because floors, ceilings and dark corners look alike everywhere."""
    fx, fy, cx, cy = camera.intrinsics
    shrink = max(int(fx * (azimuths_rad[1] - azimuths_rad[0])), 1)
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA).astype(
        np.float32
    )
    heights = np.linspace(-1, 1, _WIDTH_CELLS // 2)[:, None] * (_STRIP_HEIGHT_SHARE / 2 * camera.height / fy)
    x, y, z = (
        rotation[0, k] * np.sin(azimuths_rad)
        + rotation[2, k] * np.cos(azimuths_rad)
        + rotation[1, k] * heights
        for k in range(3)
    )
    u, v = (cx + fx * x / z).astype(np.float32), (cy + fy * y / z).astype(np.float32)
    picture = cv2.remap(
        small,
        (u + 0.5) / shrink - 0.5,
        (v + 0.5) / shrink - 0.5,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    picture = cv2.GaussianBlur(picture, (5, 5), 1.0)
    covered = np.zeros_like(grey) if hidden is None else hidden.view(np.uint8)
    return (picture - cv2.blur(picture, (_WIDTH_CELLS // _STRIPS - 1, 1))) * (
        cv2.remap(covered, u, v, cv2.INTER_NEAREST, borderValue=1) == 0
    )


@compiled
def _match_strips(old: Array, new: Array) -> tuple[Array, float]:
    """Each new strip's evidence at each shift into the old picture, and the most that all could have."""
    width, most = _WIDTH_CELLS // _STRIPS, 0.0
    evidence = np.zeros((_STRIPS, _WIDTH_CELLS + 1))
    for strip in range(_STRIPS):
        for shift in range(_WIDTH_CELLS + 1):
            offset, product = shift - _WIDTH_CELLS // 2, np.float32(0)
            own = other = floor = np.float32(_NOISE_GREY**2 * width * len(new))
            for j in range(len(new)):
                for i in range(max(strip * width, -offset), min((strip + 1) * width, _WIDTH_CELLS - offset)):
                    a, b = new[j, i], old[j, i + offset]
                    if a != 0 and b != 0:
                        product, own, other = product + a * b, own + a * a, other + b * b
            evidence[strip, shift] = -np.log(
                1 + _UNEXPLAINED_FLOOR - max(float(product), 0.0) ** 2 / (own * other)
            )
            if not offset:
                most += -np.log(1 + _UNEXPLAINED_FLOOR - (1 - floor / max(own, other)) ** 2)
    return evidence, most


@compiled
def _total_evidence(evidence: Array, slides: Array) -> tuple[Array, Array]:
    """For each turn: with whatever parallax suits each strip, and with that of a typical wall."""
    totals, typical, last = np.zeros(evidence.shape[1]), np.zeros(evidence.shape[1]), evidence.shape[1] - 1
    for strip in range(_STRIPS):
        low, high = (
            round(min(slides[strip] / _NEAREST_M, 0)) - 1,
            round(max(slides[strip] / _NEAREST_M, 0)) + 1,
        )
        for shift in range(last + 1):
            best = 0.0
            for k in range(max(shift + low, 0), min(shift + high, last) + 1):
                best = max(best, evidence[strip, k])
            totals[shift] += best
            typical[shift] += evidence[strip, min(max(shift + round(slides[strip] / _TYPICAL_M), 0), last)]
    return totals, typical
