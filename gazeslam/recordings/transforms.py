"""A tree of frames whose links may move, looked up by the rules of tf2."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gazeslam.formats.trajectory import Trajectory
from gazeslam.slam.base.geometry import Array

_HELD_S = 0.25  # tf2 never extrapolates; a link is held this long, since a bag's topics end unevenly


class Link(NamedTuple):
    parent: str
    child: str
    poses: Trajectory  # parent_from_child; one pose holds at all times

    def at(self, times_s: Array) -> Array:
        """Matrices (n, 4, 4): linear in position and by slerp between two poses, and NaN beyond the ends."""
        from scipy.spatial.transform import Rotation, Slerp

        poses = self.poses
        if not (np.ptp(poses.positions_m, axis=0).any() or np.ptp(poses.quaternions_xyzw, axis=0).any()):
            return np.tile(poses[:1].matrices, (len(times_s), 1, 1))
        held_s = times_s.clip(poses.times_s[0], poses.times_s[-1])
        matrices = np.tile(np.eye(4), (len(times_s), 1, 1))
        matrices[:, :3, :3] = Slerp(poses.times_s, Rotation.from_quat(poses.quaternions_xyzw))(
            held_s
        ).as_matrix()
        for axis in range(3):
            matrices[:, axis, 3] = np.interp(held_s, poses.times_s, poses.positions_m[:, axis])
        matrices[np.abs(held_s - times_s) > max(_HELD_S, np.median(np.diff(poses.times_s)))] = np.nan
        return matrices


class TransformTree:
    """A frame has one parent at a time. Where it has had several, the usual one shapes the tree."""

    def __init__(self, links: list[Link]) -> None:
        self._choices: dict[str, list[Link]] = defaultdict(list)
        for link in sorted(links, key=lambda link: -len(link.poses)):
            self._choices[link.child].append(link)
        self._links = {child: choices[0] for child, choices in self._choices.items()}
        self.frames = sorted({frame for link in links for frame in link[:2]})

    def ancestors(self, frame: str, links: Mapping[str, Link] | None = None) -> list[str]:
        """From the frame itself to its root."""
        frames, links = [frame], links or self._links
        while frames[-1] in links and links[frames[-1]].parent not in frames:
            frames.append(links[frames[-1]].parent)
        return frames

    def path(self, target: str, source: str) -> list[str] | None:
        """The frames on the way from one to the other, with both ends."""
        branches = self._branches(target, source, self._links)
        return branches and [*branches[0], *branches[1][-2::-1]]

    def times_s(self, target: str, source: str) -> Array:
        """When the links between two frames were reported. Empty if all of them are static."""
        down, up = self._branches(target, source, self._links) or ([], [])
        links = [self._links[frame].poses for frame in (*down[:-1], *up[:-1])]
        return np.unique(np.concatenate([[], *(poses.times_s for poses in links if len(poses) > 1)]))

    def lookup(self, target: str, source: str, times_s: Array) -> Array:
        """`target_from_source` (n, 4, 4) of two frames that are joined. NaN where a link is not known."""
        poses = self._along(target, source, times_s, self._links)
        assert poses is not None
        contested = [
            frame for frame in self.path(target, source) or () if len(self._choices.get(frame, ())) > 1
        ]
        if contested:
            picks = np.column_stack([self._latest_link(frame, times_s) for frame in contested])
            for pick in np.unique(picks[picks.any(axis=1)], axis=0):
                rows = (picks == pick).all(axis=1)
                others = {frame: self._choices[frame][n] for frame, n in zip(contested, pick, strict=True)}
                if (found := self._along(target, source, times_s[rows], self._links | others)) is not None:
                    poses[rows] = found
        return poses

    def _latest_link(self, child: str, times_s: Array) -> Array:
        """At each time, which of a frame's links was reported last."""
        reports_s = [np.append(-np.inf, link.poses.times_s) for link in self._choices[child]]
        return np.argmax(
            [known_s[known_s.searchsorted(times_s, "right") - 1] for known_s in reports_s], axis=0
        )

    def _branches(
        self, target: str, source: str, links: Mapping[str, Link]
    ) -> tuple[list[str], list[str]] | None:
        """From each frame up to the first that they share."""
        down, up = self.ancestors(target, links), self.ancestors(source, links)
        shared = next((frame for frame in up if frame in down), None)
        return None if shared is None else (down[: down.index(shared) + 1], up[: up.index(shared) + 1])

    def _along(self, target: str, source: str, times_s: Array, links: Mapping[str, Link]) -> Array | None:
        branches = self._branches(target, source, links)
        if branches is None:
            return None
        products = [np.tile(np.eye(4), (len(times_s), 1, 1)) for _ in branches]
        for product, frames in zip(products, branches, strict=True):
            for frame in frames[:-1]:
                product[:] = links[frame].at(times_s) @ product
        shared_from_target, shared_from_source = products
        shared_from_source[:, :3, 3] -= shared_from_target[:, :3, 3]
        shared_from_source[:, :3] = (
            shared_from_target[:, :3, :3].transpose(0, 2, 1) @ shared_from_source[:, :3]
        )
        return shared_from_source


def is_known(poses: Array) -> Array:
    return np.isfinite(poses.sum(axis=(1, 2)))
