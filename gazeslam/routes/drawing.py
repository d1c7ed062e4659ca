"""The picture of the belief over time."""

from pathlib import Path

import numpy as np
from matplotlib.colors import PowerNorm

from gazeslam.drawing import colours
from gazeslam.drawing.style import new_figure, save_figure
from gazeslam.routes.locating import Locations


def draw_belief(locations: Locations, path: Path) -> None:
    with new_figure(8, 5.5, layout="constrained") as figure:
        upper, lower = figure.subplots(2, sharex=True, height_ratios=(3, 1))
        edges = np.arange(len(locations.rows) + 1) + 0.5
        picture = upper.imshow(
            locations.belief.T,
            cmap="Blues",
            norm=PowerNorm(0.5, 0, 1),
            origin="lower",
            aspect="auto",
            extent=(edges[0], edges[-1], 0.5, locations.key_frames + 0.5),
        )
        upper.set(title="Belief over the learned route", ylabel="key frame")
        figure.colorbar(picture, label="probability")
        lower.stairs(
            [row.confidence for row in locations.rows],
            edges,
            baseline=None,
            color=colours.ESTIMATE,
            label="confidence",
        )
        lower.stairs(locations.off_route, edges, baseline=None, color=colours.ODOMETRY, label="off the route")
        lower.set(xlabel="frame, in order", ylabel="probability", ylim=(-0.05, 1.05))
        figure.legend(loc="outside lower center", ncols=2)
        save_figure(figure, path)
