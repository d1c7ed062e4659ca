"""From attended regions to new tracks: how many are wanted, and where."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.attention.attend import Attention, Region
from gazeslam.attention.images import to_rgb
from gazeslam.slam.base.estimates import NewLandmark
from gazeslam.slam.base.geometry import Array, invert
from gazeslam.slam.base.matrices import transform_covariances
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.mapping.belief import JUNCTION
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.tracking.junctions import may_be_a_junction
from gazeslam.slam.tracking.observer import Observer
from gazeslam.slam.tracking.patch.corners import has_a_twin
from gazeslam.slam.tracking.protocol import DESCRIPTOR_SIZE, PATCH_RADIUS_PX, View

PointChooser = Callable[[Array, Region, Array, float], tuple[float, float] | None]

_MIN_SPARES, _SPARE_RATE = 2.0, 0.05
_SPACING = 0.07  # between points, as a share of the image's mean side; half where there is little to see
_PER_FLAW = 0.4  # what is left of a point's promise
_FIRST_VIEW_SIGMA_PX = 0.15
_AHEAD_FRAMES = np.arange(4.0, 24, 2)


class Seed(NamedTuple):
    region: Region
    pixel_uv: tuple[float, float]
    patch: Array
    patch_rgb: Array
    is_junction: bool
    flaws: int


class Seeder:
    def __init__(
        self,
        ekf: Ekf,
        mapper: Mapper,
        database: Database,
        observer: Observer,
        attention: Attention,
        choose: PointChooser,
        budget: int,
    ) -> None:
        self._ekf, self._mapper, self._database, self._observer = ekf, mapper, database, observer
        self._attention, self._choose, self._budget = attention, choose, budget
        self.next_id = 1
        self._frames_since_attention, self._last_was_barren, self._spares = 1000, False, _MIN_SPARES
        self._cameras: deque[Array] = deque(maxlen=3)

    def wanted(self, sightings: int) -> int:
        """How many tracks to begin now. They come in batches, since each batch costs a key frame."""
        self._frames_since_attention += 1
        self._cameras.append(self._ekf.world_from_camera.copy())
        # Where points die young, more spares are needed to keep the frame's budget filled.
        self._spares += _SPARE_RATE * (0.9 * self._budget - sightings)
        self._spares = min(max(self._spares, _MIN_SPARES), _MIN_SPARES + 0.8 * self._budget)
        if self._frames_since_attention < (5 if self._last_was_barren else 3):
            return 0
        database = self._database
        tracked = (database.is_tracked & (database.misses == 0)).nonzero()[0]
        soon_uv = database.last_pixel_uv[tracked] + _AHEAD_FRAMES[0] * database.pixel_rate_uv[tracked]
        staying = ((soon_uv > 0) & (soon_uv < self._ekf.lens.intrinsics[4:])).all(axis=1).sum()
        lacking = int(self._budget + self._spares - staying)
        return lacking if lacking > _MIN_SPARES + self._budget // 10 else 0

    def begin(self, view: View, count: int, movers: Array | None, time_s: float) -> tuple[NewLandmark, ...]:
        """Begin the most promising tracks that are clear of known points and of movers."""
        spacing_px = _SPACING / (1 + self._last_was_barren) * np.sqrt(view.grey.size)
        taken_uv = self._database.last_pixel_uv[self._database.is_tracked]
        regions = self._attention.regions(view.image, 4 * count + 8, taken_uv, spacing_px)
        # Rank stands in for salience, so that the scale of a model's map does not matter.
        promises = self._shares_in_view(regions) ** 2 / (count + np.arange(len(regions)))
        best: list[tuple[float, Seed]] = []
        for index in np.argsort(-promises, kind="stable"):
            if len(best) == count and best[-1][0] >= promises[index]:
                break
            pixel = self._choose(view.grey, regions[index], taken_uv, spacing_px)
            if pixel and self._observer.is_shown(np.array([pixel]))[0] and not _touches(movers, pixel):
                seed, taken_uv = cut_seed(view, regions[index], pixel), np.concatenate([taken_uv, [pixel]])
                best.append((promises[index] * _PER_FLAW**seed.flaws, seed))
                best = sorted(best, key=lambda pair: -pair[0])[:count]
        seeds = [seed for _, seed in best]
        self._frames_since_attention, self._last_was_barren = 0, len(seeds) < count / 2
        return self._add(view, seeds, time_s) if seeds else ()

    def _shares_in_view(self, regions: list[Region]) -> Array:
        """Of the frames ahead, if the camera moves on as now, and they are as far as the known points."""
        focal_px, centre_uv, size_px = self._ekf.lens.intrinsics.reshape(3, 2)
        rays = np.ones((len(regions), 4))
        rays[:, :2] = (np.reshape([region.centre_uv for region in regions], (-1, 2)) - centre_uv) / focal_px
        known_per_m = self._ekf.landmarks.polar[self._database.is_tracked.nonzero()[0], 2]
        rays[:, 3] = known_per_m.sum() / max(len(known_per_m), 1)
        rates = (rays @ (invert(self._cameras[-1]) @ self._cameras[0]).T - rays) / 2
        ahead = (rays + _AHEAD_FRAMES[:, None, None] * rates).reshape(-1, 4)
        ahead_uv = centre_uv + focal_px * ahead[:, :2] / np.maximum(ahead[:, 2:3], 1e-3)
        is_in_view = ((ahead_uv > 0) & (ahead_uv < size_px)).all(axis=1) & self._observer.is_shown(ahead_uv)
        return is_in_view.reshape(len(_AHEAD_FRAMES), -1).mean(axis=0)

    def _add(self, view: View, seeds: list[Seed], time_s: float) -> tuple[NewLandmark, ...]:
        database, pixels_uv = self._database, np.array([seed.pixel_uv for seed in seeds], float)
        bearings_rad, by_pixel, _ = self._ekf.lens.bearings(pixels_uv)
        noises_px2 = np.diag(_FIRST_VIEW_SIGMA_PX**2 + 0.03 * view.blur_px2)[None].repeat(len(seeds), axis=0)
        ids, self.next_id = self.next_id + np.arange(len(seeds)), self.next_id + len(seeds)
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


def cut_seed(view: View, region: Region, pixel_uv: tuple[float, float]) -> Seed:
    side = (2 * PATCH_RADIUS_PX + 1,) * 2
    patch = cv2.getRectSubPix(view.grey, side, pixel_uv)
    patch_rgb = to_rgb(cv2.getRectSubPix(view.image, side, pixel_uv))
    is_junction = may_be_a_junction(patch_rgb, patch)
    return Seed(region, pixel_uv, patch, patch_rgb, is_junction, is_junction + 2 * has_a_twin(patch))


def _touches(mask: Array | None, pixel_uv: tuple[float, float]) -> bool:
    u, v = round(pixel_uv[0]), round(pixel_uv[1])
    return mask is not None and bool(mask[max(v - 4, 0) : v + 5, max(u - 4, 0) : u + 5].any())
