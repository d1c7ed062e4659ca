"""One palette for figures and video, after Okabe and Ito, which colour-blind readers can tell apart."""

TRUTH = "#222222"
ESTIMATE = "#0072B2"
SMOOTHED = "#D55E00"
ODOMETRY = "#E69F00"
LANDMARK = "#8E5FA8"
CLOSURE = "#009E73"
WRONG = "#D5303E"
UNJUDGED = "#56B4E9"
WALL = "#5B6470"
FURNITURE = "#DDE1E6"
BAND = "#CFE3F1"
SERIES = (ESTIMATE, SMOOTHED, CLOSURE, "#CC79A7", ODOMETRY, "#56B4E9", "#7A6A00", "#666666")


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))
