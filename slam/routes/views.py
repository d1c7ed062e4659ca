"""A frame reduced to its gist and its salient locations, and how much two such views have in common."""

import math
from dataclasses import dataclass

import numpy as np

from gazeslam.attention.attend import Attention, Region
from gazeslam.attention.gist import gist_of
from gazeslam.attention.images import to_grey
from gazeslam.attention.maps.pyramid import size_of, working_image
from gazeslam.attention.sift import describe_points
from gazeslam.slam.base.geometry import Array

REGIONS = 48
ATTENTION = {"model": "four-cue", "region_spacing": 0.04}  # the settings that routes are learned with
WORKING_PIXELS = 320 * 240
MEAN_SIDE_PX = math.sqrt(WORKING_PIXELS)
PATCH_PX = 64
# A match counts nothing at the first similarity of its SIFT descriptors, and fully at the second.
SIMILARITY_RAMP = (0.78, 0.95)
# Two matches agree when their shifts differ by less than a fixed part plus a share of their separation.
SHIFT_SLACK, ZOOM_SLACK = 0.02, 0.2
STILL = 0.05  # a smaller change of gist is only noise


@dataclass(frozen=True, slots=True)
class RouteView:
    regions: list[Region]
    positions: Array  # (n, 2): right and down from the centre, in mean sides of the image
    descriptors: Array  # (n, d), attentional
    sift: Array  # (n, 128)
    gist: Array


def look_at(image: Array, attention: Attention) -> RouteView:
    image = working_image(image, WORKING_PIXELS)
    regions = attention.regions(image, REGIONS)
    centres_uv = np.array([region.centre_uv for region in regions]).reshape(-1, 2)
    return RouteView(
        regions,
        ((centres_uv - np.divide(size_of(image), 2)) / MEAN_SIDE_PX).astype(np.float32),
        np.array([region.descriptor for region in regions]),
        describe_points(to_grey(image), centres_uv, PATCH_PX),
        gist_of(image),
    )


def best_matches(similarities: Array) -> tuple[Array, Array]:
    """From (..., regions, others): each region's partner, and the match's weight, zero unless mutual."""
    partners = similarities.argmax(axis=-1)
    mutual = np.take_along_axis(similarities.argmax(axis=-2), partners, -1) == np.arange(partners.shape[-1])
    return partners, np.interp(similarities.max(axis=-1), SIMILARITY_RAMP, (0, 1)) * mutual


def agreement(positions: Array, partner_positions: Array) -> Array:
    """(..., n, n): which pairs of matches one small change of viewpoint could explain."""
    here, there = (xy[..., 0] + 1j * xy[..., 1] for xy in (positions, partner_positions))
    separations = here[:, None] - here
    mismatches = np.abs(there[..., :, None] - there[..., None, :] - separations)
    return (mismatches < SHIFT_SLACK + ZOOM_SLACK * np.abs(separations)) & ~np.eye(len(here), dtype=bool)


def count_votes(weights: Array, agreeing: Array) -> Array:
    """The size, in matches, of a group that all agree and has as many agreeing pairs as these."""
    return np.sqrt((weights[..., :, None] * weights[..., None, :] * agreeing).sum(axis=(-2, -1)))


def landmark_change(view: RouteView, earlier: RouteView) -> float:
    """0 for the same picture, and 1 where the views share so little that they need a key frame each."""
    if not view.regions or not earlier.regions:
        return float(len(view.regions) != len(earlier.regions))
    partners, weights = best_matches(view.sift @ earlier.sift.T)
    shifts = np.hypot(*(earlier.positions[partners] - view.positions).T)
    kept = (weights * np.exp(-shifts / 0.5)).sum() / len(view.regions)
    return min((1 - float(kept)) / 0.5, 1.0)
