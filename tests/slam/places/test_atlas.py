import numpy as np
import pytest

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import flatten, lift
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.places.atlas import UNNOTICED_CAUSE, Atlas, Break
from gazeslam.slam.places.settings import PlaceSettings

ELSEWHERE = np.array([-3.0, 4.0, 2.0])


def drive(ekf, metres):
    for _ in range(metres):
        ekf.move(np.array([1.0, 0, 0]))
        ekf.aim(Camera().body_from_camera(HeadAngles()))
    return ekf.add_key_frame()


def after_a_break(knock_odds, anywhere_odds):
    """Two metres, the break, and two more. Returns the atlas, the filter and a key frame on each side."""
    ekf, journal = Ekf(Camera(), OdometryDatasheet(), 0.0), Journal()
    journal.begin_frame(0.0)
    atlas, old = Atlas(ekf, PlaceSettings(), journal, None), drive(ekf, 2)
    atlas.begin_submap("the lens was covered")
    atlas.add_doubt(Break("the lens was covered", knock_odds, np.full(3, 0.25), anywhere_odds))
    new = drive(ekf, 1)
    drive(ekf, 1)
    journal.begin_frame(1.0)
    return atlas, ekf, old, new


def test_a_tie_takes_along_what_was_mapped_since_the_break():
    atlas, ekf, old, new = after_a_break(0, 5)
    atlas.tie(0, old, lift(ELSEWHERE), 1e-4 * np.eye(3), 1e-3)
    places_m = [flatten(pose)[:2] for pose in ekf.poses.world_from_frame[[old, new]]]
    np.testing.assert_allclose(places_m, [[2, 0], ELSEWHERE[:2] - [np.cos(2), np.sin(2)]], atol=1e-9)
    assert atlas.anywhere_probability < 0.01 and atlas.is_on_probation
    assert [each.trust for each in atlas.findings()] == ["good"]


def test_a_tie_that_later_views_refute_is_taken_back():
    atlas, ekf, old, _ = after_a_break(0, 0.2)
    atlas.tie(0, old, lift(ELSEWHERE), 1e-4 * np.eye(3), 1e-3)
    assert not atlas.take_back_if_refuted()
    atlas.weigh(0, -8.0)
    assert atlas.take_back_if_refuted()
    np.testing.assert_allclose(ekf.pose, [4, 0, 0], atol=1e-9)
    assert atlas.anywhere_probability == pytest.approx(1 / 6)
    assert "recognised a place" not in " ".join(each.text for each in atlas.findings())


def test_an_unresolved_knock_is_covered_and_named():
    atlas, *_ = after_a_break(0.5, 0)
    assert np.sqrt(atlas.covariance().diagonal()) == pytest.approx([0.25, np.hypot(0.25, 0.5), 0.25])
    (finding,) = atlas.findings()
    assert (
        finding.trust == "doubtful" and "the lens was covered" in finding.text and "knocked" in finding.text
    )


def test_a_move_that_the_covariance_had_not_allowed_for_makes_the_run_doubtful():
    noticed, _, old, _ = after_a_break(0, 5)
    noticed.tie(0, old, lift(ELSEWHERE), 1e-4 * np.eye(3), 1e-3)
    unnoticed, _, old, _ = after_a_break(0, 0)
    unnoticed.begin_submap(UNNOTICED_CAUSE)
    unnoticed.tie(1, old, lift(ELSEWHERE), 1e-4 * np.eye(3), 1e-3)
    assert [finding.trust for finding in noticed.findings()] == ["good"]
    assert [finding.trust for finding in unnoticed.findings()] == ["doubtful"]
