"""How the cost grows with the map, and with the laps driven in one building."""

import json
import resource
import sys
import time
from collections.abc import Iterable
from typing import Any

from harness import Row, execute

WINDOW_ENDS = range(100, 2101, 200)  # in landmarks; the second window and the last are compared
# More sightings than by default, which make a larger map.
SETTINGS = {"slam.landmarks_per_frame": 14}


def rows() -> Iterable[Row]:
    found = json.loads(execute(sys.executable, __file__))  # a process of its own, for its peak memory
    small, large = found["small"], found["large"]
    yield Row("Estimator, per frame", f"`warehouse`, {small['size']} landmarks", small["estimator_ms"])
    yield Row(
        "Estimator, per frame",
        f"`warehouse`, {large['size']} landmarks",
        large["estimator_ms"],
        note=f"{large['estimator_ms'] / small['estimator_ms']:.1f} times the row above; slowest frame "
        f"{large['slowest_estimator_ms']:.0f} ms; peak memory {found['peak_mb']:.0f} MB",
    )
    yield from _lap_rows()


def _grow_a_map() -> dict[str, Any]:
    from gazeslam.loop.timing import FrameTimes
    from gazeslam.running.setup import prepare
    from gazeslam.running.simulation import open_session

    windows, size = [], 0
    with open_session(prepare("warehouse", SETTINGS)) as session:
        loop = session.loop
        frame = loop.source.first_frame()
        for end in WINDOW_ENDS:
            first_size, loop.times = size, FrameTimes()
            with loop.times.running():
                while frame is not None and size < end:
                    frame = loop.act(frame, loop.perceive(frame))
                    size = len(loop.robot.estimator.landmarks().ids)
            if size > first_size + 50:
                windows.append(loop.times.metrics() | {"size": f"{first_size:,} to {size:,}"})
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    return {"small": windows[1], "large": windows[-1], "peak_mb": peak_mb}


def _lap_rows() -> Iterable[Row]:
    import gazeslam

    gazeslam.run("room")  # loads the compiled code
    times_ms = {}
    for laps in (1, 5, 10):
        start_s = time.perf_counter()
        landmarks = gazeslam.run("office", settings={"route.laps": laps}).metrics["landmarks"]
        times_ms[laps] = 1e3 * (time.perf_counter() - start_s)
        longer = f"; {times_ms[laps] / times_ms[1]:.1f} times as long as one lap" if laps > 1 else ""
        setting = f"`office`, {laps} lap{'s' * (laps > 1)}"
        yield Row("`gazeslam.run`", setting, times_ms[laps], note=f"{landmarks} landmarks{longer}")


if __name__ == "__main__":
    print(json.dumps(_grow_a_map()))
