import numpy as np

import gazeslam
from gazeslam.slam.mapping.passes import Passes
from gazeslam.slam.tracking.observer import Observer


def test_a_way_is_well_known_from_the_third_pass_in_one_direction():
    passes, known = Passes(), []
    for travel_m in np.arange(0, 4 * 6 * np.pi, 0.1):
        angle_rad = travel_m / 3
        turned_round = travel_m > 3 * 6 * np.pi
        yaw_rad = angle_rad + np.pi * (0.5 + turned_round)
        passes.note(np.array([3 * np.cos(angle_rad), 3 * np.sin(angle_rad), yaw_rad]), travel_m)
        known.append(passes.is_well_known)
    middles = np.array_split(known, 4)
    assert [lap[20:-20].mean() for lap in middles] == [0, 0, 1, 0]
    passes.note(np.array([3, 0, np.pi / 2]), 100.0)
    assert passes.is_well_known
    passes.note(None, 100.1)
    assert not passes.is_well_known


def test_the_map_stops_growing_on_later_laps():
    sizes = [len(gazeslam.run("room", 1002, settings={"route.laps": laps}).landmarks.ids) for laps in (2, 7)]
    assert sizes[1] <= sizes[0] + 10  # those in view at the end are counted too


def test_the_index_leaves_out_many_landmarks_and_none_that_could_be_recognised(monkeypatch):
    shares, rows_of = [], Observer.nearby

    def checked_rows(observer):
        rows, everything = rows_of(observer), observer._database.rows
        assert np.isin(observer.in_view(observer._ekf.world_from_camera, everything).rows, rows).all()
        shares.append(len(rows) / max(len(everything), 1))
        return rows

    monkeypatch.setattr(Observer, "nearby", checked_rows)
    gazeslam.run("office", 1000, frames=700)
    assert min(shares[500:]) < 0.6
