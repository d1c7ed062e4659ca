"""A learned route: its frames' gists, its key frames' landmarks, and the votes that a view gives them."""

from dataclasses import dataclass

import numpy as np

from gazeslam.attention.gist import GIST_SHAPE
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.routes.views import REGIONS, RouteView, agreement, best_matches, count_votes

SHORTLIST = 16  # key frames that get the whole comparison, the rest being judged by SIFT alone
HEIGHT_SLACK = 0.12  # in mean sides: pitch, and the camera's height, differ from pass to pass
DESCRIPTOR_PENALTY = 0.05
SIDE_BY_SIDE = 0.03  # regions nearer than this across the image may swap their order


@dataclass(frozen=True)
class Route:
    """Each of the k key frames has `REGIONS` places for landmarks. An unused one has a SIFT of zeros."""

    attention_json: Array  # the settings that chose the regions, which a later pass must share
    frame_names: Array  # (f,) the learned frames, less those that only repeat the one before
    frame_portions: Array  # (f,) the key frame that stands for each
    frame_positions: Array  # (f, REGIONS, 2) where that key frame's landmarks were; NaN if unseen
    frame_gists: Array  # (f, *GIST_SHAPE); all zeros in a route from a file that held none
    frame_travel_m: Array  # (f,) odometry from the start; all NaN if there was none
    # The five attributes of a landmark, each taken within its portion of the route:
    horizontal_order: Array  # (k, REGIONS), from the left
    mean_height: Array  # (k, REGIONS), downward like the image's rows
    height_deviation: Array  # (k, REGIONS), the largest
    mean_descriptor: Array  # (k, REGIONS, d)
    descriptor_sigma: Array  # (k, REGIONS, d)
    # And two more, without which look-alike corridors cannot be told apart:
    mean_across: Array  # (k, REGIONS)
    sift: Array  # (k, REGIONS, 128)

    def __post_init__(self) -> None:
        frames, slots = (self.frame_names.size,), (*self.sift.shape[:1], REGIONS)
        described = (*slots, *self.mean_descriptor.shape[-1:])
        layouts = {  # NumPy's kind of type, and the shape
            "attention_json": ("U", ()),
            "frame_names": ("U", frames),
            "frame_portions": ("i", frames),
            "frame_positions": ("f", (*frames, REGIONS, 2)),
            "frame_gists": ("i", (*frames, *GIST_SHAPE)),
            "frame_travel_m": ("f", frames),
            "horizontal_order": ("i", slots),
            "mean_height": ("f", slots),
            "height_deviation": ("f", slots),
            "mean_descriptor": ("f", described),
            "descriptor_sigma": ("f", described),
            "mean_across": ("f", slots),
            "sift": ("f", (*slots, 128)),
        }
        for name, array in vars(self).items():
            if (array.dtype.kind, array.shape) != layouts[name]:
                raise ValueError(f"{name} is {array.dtype} {array.shape}")
        if not slots[0] or not np.array_equal(np.unique(self.frame_portions), np.arange(slots[0])):
            raise ValueError("its frames and key frames do not fit together")

    @property
    def key_frames(self) -> int:
        return len(self.sift)

    @property
    def landmarks(self) -> int:
        return int(self.sift.any(axis=2).sum())

    def votes(self, view: RouteView) -> Array:
        """For each frame, how many of the view's regions match its landmarks and agree in layout."""
        if not view.regions:
            return np.zeros(len(self.frame_names))
        similarities = (self.sift.reshape(-1, 128) @ view.sift.T).reshape(self.key_frames, REGIONS, -1)
        listed = np.argsort(-(similarities.max(axis=1) ** 8).sum(axis=1), kind="stable")[:SHORTLIST]
        partners, weights = best_matches(similarities[listed].swapaxes(1, 2) - self._penalties(view, listed))
        matched = listed[:, None], partners
        positions = np.stack([self.mean_across[matched], self.mean_height[matched]], axis=-1)
        order = self.horizontal_order[matched]
        across = view.positions[:, None, 0] - view.positions[:, 0]
        in_order = ((order[:, :, None] > order[:, None]) == (across > 0)) | (np.abs(across) < SIDE_BY_SIDE)
        listed_votes = count_votes(weights, agreement(view.positions, positions) & in_order)
        votes = np.full(self.key_frames, listed_votes.min())
        votes[listed] = listed_votes
        votes = votes[self.frame_portions]
        for key_frame, its_partners, its_weights in zip(listed, partners, weights, strict=True):
            frames = np.flatnonzero(self.frame_portions == key_frame)
            if len(frames) > 1 and its_weights.any():
                votes[frames] *= self._closeness(view, frames, its_partners, its_weights)
        return votes

    def _closeness(self, view: RouteView, frames: Array, partners: Array, weights: Array) -> Array:
        """For one portion's frames: 1 where the landmarks lay most as they do now, and less elsewhere."""
        shifts = self.frame_positions[frames][:, partners] - view.positions
        near = np.nan_to_num(1 / (0.02 + np.hypot(shifts[..., 0], shifts[..., 1])))
        closeness = near @ weights / ((near > 0) @ weights + 1)
        return closeness / closeness.max()

    def _penalties(self, view: RouteView, listed: Array) -> Array:
        """(listed, regions, landmarks): for straying further than a landmark did while it was learned."""
        rise = np.abs(view.positions[:, 1, None] - self.mean_height[listed, None])
        penalties = np.maximum(rise - self.height_deviation[listed, None] - HEIGHT_SLACK, 0)
        means = self.mean_descriptor[listed]
        squares = (means**2).sum(axis=2)[:, None] + (view.descriptors**2).sum(axis=1)[:, None]
        distances = np.sqrt(np.maximum(squares - 2 * view.descriptors @ means.swapaxes(1, 2), 0))
        excess = np.maximum(distances - np.linalg.norm(self.descriptor_sigma[listed], axis=2)[:, None], 0)
        return penalties + DESCRIPTOR_PENALTY * excess / np.sqrt(squares / 2 + 1e-9)
