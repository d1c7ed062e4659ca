"""A back end of your own on exported sightings. This one triangulates each landmark from the estimated poses.

gazeslam run room --sightings --out my-run && python scripts/examples/my_back_end.py my-run
"""

import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
sightings = np.genfromtxt(folder / "sightings.csv", delimiter=",", names=True)
sightings = sightings[sightings["is_wrong"] == 0]  # the true labels give you a front end without outliers
times_s, x_m, y_m, _, _, _, qz, qw = np.loadtxt(folder / "estimate.tum").T
rows = np.searchsorted(times_s, sightings["timestamp"])

# Each sighting puts its landmark on a line on the floor. The default camera sits above the body's origin.
azimuth, elevation, tilt = sightings["azimuth_rad"], sightings["elevation_rad"], sightings["tilt_rad"]
forward = np.cos(azimuth) * np.cos(tilt) - np.tan(elevation) * np.sin(tilt)
directions_rad = 2 * np.arctan2(qz, qw)[rows] + sightings["pan_rad"] + np.arctan2(np.sin(azimuth), forward)
normals = np.column_stack([-np.sin(directions_rad), np.cos(directions_rad)])
offsets_m = normals[:, 0] * x_m[rows] + normals[:, 1] * y_m[rows]

errors_m = []
for landmark in np.unique(sightings["landmark"]):
    own = sightings["landmark"] == landmark
    point_m, _, _, spread = np.linalg.lstsq(normals[own], offsets_m[own])
    if spread[-1] > 0.05 * spread[0] and own.sum() > 2:  # enough parallax
        errors_m.append(np.linalg.norm(point_m - list(sightings[own][0][["true_x_m", "true_y_m"]])))
print(f"{len(errors_m)} landmarks, median error {np.median(errors_m):.3f} m")
