"""Names of settings and metrics, as an axis or a table's header shows them."""

import re

_UNITS = {"m2": "m²", "deg": "°", "hz": "Hz"} | {unit: unit for unit in ("m", "s", "ms", "rad", "px", "nats")}
_ACRONYMS = ("ate", "rpe", "rmse", "rms", "nees", "spl")
_ITEM_NAMES = {"xyz": ("x", "y", "z"), "rpy": ("roll", "pitch", "yaw")}


def title_of(name: str) -> str:
    """`ate_rmse_m` gives `ATE RMSE (m)`, and `head.max_speed_rad_per_s` gives `max speed (rad/s)`."""
    name = _with_item_in_words(name)
    name = re.sub(r"^stage_ms\.(.*)", r"\1_ms", name).rpartition(".")[2]
    words = [word.upper() if word in _ACRONYMS else word for word in name.split("_")]
    if len(words) > 3 and words[-2] == "per" and {words[-3], words[-1]} <= _UNITS.keys():
        words[-3:] = [f"({_UNITS[words[-3]]}/{_UNITS[words[-1]]})"]
    elif words[1:] and words[-1] in _UNITS and "per" not in words:
        words[-1] = f"({_UNITS[words[-1]]})"
    return " ".join(words)


def _with_item_in_words(key: str) -> str:
    """Of a list's item: `mount_xyz_m.2` gives `mount_z_m`, and `distortion.0` gives `distortion[0]`."""
    key = re.sub(r"\.(\d+)(?=\.|$)", r"[\1]", key)
    return re.sub(
        r"_(xyz|rpy)(\w*)\[([012])\]$", lambda item: f"_{_ITEM_NAMES[item[1]][int(item[3])]}{item[2]}", key
    )
