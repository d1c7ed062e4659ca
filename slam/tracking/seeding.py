"""From attended regions to new tracks: how many are wanted, and where."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.attend import Attention, Region
from gazeslam.attention.images import to_rgb
from gazeslam.slam.base.estimates import NewLandmark
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.matrices import transform_covariances
from gazeslam.slam.filter.models.lens import EstimatedLens
from gazeslam.slam.mapping.belief import JUNCTION
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.tracking.junctions import may_be_a_junction
from gazeslam.slam.tracking.observer import Observer
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX, View

PointChooser = Callable[[Array, Region, Array, float], tuple[float, float] | None]

_MIN_SPARES, _SPARE_RATE = 2.0, 0.05
# Between points, as a share of the image's mean side. They crowd closer where there is little to see.
_SPACING, _BARREN_SPACING = 0.07, 0.04
_MARGIN = 0.15  # likewise: nearer the border than this, a region promises less
_FIRST_VIEW_SIGMA_PX = 0.15
_LOOK_AHEAD_FRAMES = 4


class _Seed(NamedTuple):
    region: Region
    pixel_uv: tuple[float, float]
    patch: Array
    patch_rgb: Array
    is_junction: bool


class Seeder:
    def __init__(
        self,
        lens: EstimatedLens,
        mapper: Mapper,
        database: Database,
        observer: Observer,
        attention: Attention,
        choose: PointChooser,
        budget: int,
    ) -> None:
        self._lens, self._mapper, self._database, self._observer = lens, mapper, database, observer
        self._attention, self._choose, self._budget = attention, choose, budget
        self._next_id = int(database.id.max()) + 1
        self._frames_since_attention = 1000
        self._last_was_barren = False
        self._spares = _MIN_SPARES

    def wanted(self, sightings: int) -> int:
        """How many tracks to begin now. They come in batches, since each batch costs a key frame."""
        self._frames_since_attention += 1
        # Where points die young, more spares are needed to keep the frame's budget filled.
        self._spares += _SPARE_RATE * (0.9 * self._budget - sightings)
        self._spares = min(max(self._spares, _MIN_SPARES), _MIN_SPARES + 0.8 * self._budget)
        if self._frames_since_attention < (5 if self._last_was_barren else 3):
            return 0
        database = self._database
        tracked = (database.is_tracked & (database.misses == 0)).nonzero()[0]
        soon_uv = database.last_pixel_uv[tracked] + _LOOK_AHEAD_FRAMES * database.pixel_rate_uv[tracked]
        staying = ((soon_uv > 0) & (soon_uv < self._lens.intrinsics[4:])).all(axis=1).sum()
        lacking = int(self._budget + self._spares - staying)
        return lacking if lacking > _MIN_SPARES + self._budget // 10 else 0

    def begin(self, view: View, count: int, movers: Array | None, time_s: float) -> tuple[NewLandmark, ...]:
        """Begin tracks in the most salient regions that hold no known point and no mover.

        A corner that looks like a junction is taken only for want of better.
        """
        spacing_px = (_BARREN_SPACING if self._last_was_barren else _SPACING) * np.sqrt(view.grey.size)
        taken_uv = self._database.last_pixel_uv[self._database.is_tracked]
        regions = self._attention.regions(view.image, 3 * count + 4, taken_uv, spacing_px)
        points: list[_Seed] = []
        junctions: list[_Seed] = []
        for region in self._most_promising(regions):
            pixel = self._choose(view.grey, region, taken_uv, spacing_px)
            if pixel and self._observer.is_shown(np.array([pixel]))[0] and not _touches(movers, pixel):
                seed = _cut_seed(view, region, pixel)
                (junctions if seed.is_junction else points).append(seed)
                taken_uv = np.concatenate([taken_uv, [pixel]])
                if len(points) == count:
                    break
        chosen = (points + junctions)[:count]
        self._frames_since_attention, self._last_was_barren = 0, len(chosen) < count / 2
        return self._add(view, chosen, time_s) if chosen else ()

    def _most_promising(self, regions: list[Region]) -> list[Region]:
        """By salience, less for those about to leave the view."""
        if not regions:
            return regions
        database, size_px = self._database, self._lens.intrinsics[4:]
        rates_uv = database.pixel_rate_uv[database.is_tracked]
        drift_uv = _LOOK_AHEAD_FRAMES * rates_uv.sum(axis=0) / max(len(rates_uv), 1)
        soon_uv = np.array([region.centre_uv for region in regions]) + drift_uv
        margins = np.minimum(soon_uv, size_px - soon_uv).min(axis=1) / (_MARGIN * np.sqrt(size_px.prod()))
        promise = np.array([region.salience for region in regions]) * np.minimum(margins, 1.0)
        return [regions[index] for index in np.argsort(-promise, kind="stable")]

    def _add(self, view: View, seeds: list[_Seed], time_s: float) -> tuple[NewLandmark, ...]:
        database, pixels_uv = self._database, np.array([seed.pixel_uv for seed in seeds], float)
        bearings_rad, by_pixel, _ = self._lens.bearings(pixels_uv)
        noises_px2 = np.diag(_FIRST_VIEW_SIGMA_PX**2 + 0.03 * view.blur_px2)[None].repeat(len(seeds), axis=0)
        ids, self._next_id = self._next_id + np.arange(len(seeds)), self._next_id + len(seeds)
        noises_rad2 = transform_covariances(by_pixel, noises_px2)
        noises_rad2[:, 1, 1] += self._observer.shutter_variances_rad2(pixels_uv)
        rows = self._mapper.begin(ids, bearings_rad, noises_rad2, time_s)
        database.first_pixel_uv[rows] = database.last_pixel_uv[rows] = pixels_uv
        database.blur_px2[rows] = view.blur_px2
        for row, seed in zip(rows.tolist(), seeds, strict=True):
            database.patch[row], database.patch_rgb[row] = seed.patch, seed.patch_rgb
            database.non_planarity[row] = JUNCTION * seed.is_junction
            descriptor = seed.region.descriptor[:DESCRIPTOR_SIZE]
            database.descriptor[row, : len(descriptor)] = descriptor
        return tuple(
            NewLandmark(id_, time_s, seed.pixel_uv) for id_, seed in zip(ids.tolist(), seeds, strict=True)
        )


def _cut_seed(view: View, region: Region, pixel_uv: tuple[float, float]) -> _Seed:
    side = (2 * PATCH_RADIUS_PX + 1,) * 2
    patch, patch_rgb = (
        cv2.getRectSubPix(view.grey, side, pixel_uv),
        to_rgb(cv2.getRectSubPix(view.image, side, pixel_uv)),
    )
    return _Seed(region, pixel_uv, patch, patch_rgb, may_be_a_junction(patch_rgb, patch))


def _touches(mask: Array | None, pixel_uv: tuple[float, float], reach_px: int = 4) -> bool:
    u, v = round(pixel_uv[0]), round(pixel_uv[1])
    return mask is not None and bool(
        mask[max(v - reach_px, 0) : v + reach_px + 1, max(u - reach_px, 0) : u + reach_px + 1].any()
    )
