"""Coloured point clouds, as MeshLab, CloudCompare and Open3D read them."""

from pathlib import Path

from gazeslam.base.files import write_text
from gazeslam.slam.base.geometry import Array


def write_ply(path: Path, points_m: Array, colours_rgb: Array) -> None:
    header = [
        *("ply", "format ascii 1.0", "comment gazeslam map, in metres with z up"),
        f"element vertex {len(points_m)}",
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "end_header",
    ]
    rows = (
        "{:.4f} {:.4f} {:.4f} {} {} {}".format(*point_m, *rgb)
        for point_m, rgb in zip(points_m.tolist(), colours_rgb.tolist(), strict=True)
    )
    write_text(path, "\n".join([*header, *rows, ""]))
