import numpy as np

from gazeslam.slam.hypotheses.lost import Relocaliser
from gazeslam.slam.hypotheses.places import Place
from gazeslam.slam.hypotheses.settings import HypothesisSettings

NONE = np.zeros(0, int)
HERE, TWIN = np.zeros(3), np.array([0.0, 5.0, 0.0])


class StandingFilter:
    pose = np.zeros(3)

    def __init__(self, spacing_m):
        self.spacing_m = spacing_m

    def positions_world_m(self, rows):
        return np.outer(rows % 100 * self.spacing_m, (1, 0, 0))


class Script:
    """What a check finds at each pose: inliers, absent, and how far off the map it is."""

    def __init__(self, **found):
        self.found = found

    def at(self, pose):
        return self.found["twin" if pose[1] else "here"]

    def verify(self, view, rows, pose, covariance=None):
        inliers, absent, _ = self.at(pose)
        return Place(pose, 1e-4 * np.eye(3), 0.0, inliers, None, 0, absent)

    def survey(self, pose, rows):
        return self.at(pose)[2], NONE, np.zeros(0)


def look(relocaliser, script, pans_rad, poses=(), is_dazzled=False):
    """The place that each look settles on, or None."""
    proposals = [script.verify(None, None, pose) for pose in poses]
    return [relocaliser.weigh(None, pan_rad, np.arange(200), proposals, is_dazzled) for pan_rad in pans_rad]


SWEEP_RAD = np.arange(0, 3.6, 0.15)


def test_a_place_is_accepted_only_after_a_look_around():
    script = Script(here=(np.arange(20), NONE, 0))
    places = look(Relocaliser(StandingFilter(0.3), script, HypothesisSettings()), script, SWEEP_RAD, [HERE])
    assert places[:12] == [None] * 12
    assert places[-1].pose.tolist() == HERE.tolist()


def test_the_head_waits_out_glare():
    script = Script(here=(np.arange(20), NONE, 0))
    relocaliser = Relocaliser(StandingFilter(0.3), script, HypothesisSettings())
    assert look(relocaliser, script, [0.7] * 10, [HERE], is_dazzled=True) == [None] * 10
    assert relocaliser.telling_pan_rad == 0.7
    assert look(relocaliser, script, [0.7] * 2 + [*SWEEP_RAD], [HERE])[-1] is not None


def test_one_piece_of_furniture_proves_nothing():
    script = Script(here=(np.arange(20), NONE, 0))
    assert (
        look(Relocaliser(StandingFilter(0.03), script, HypothesisSettings()), script, SWEEP_RAD, [HERE])[-1]
        is None
    )


def twins():
    script = Script(here=(np.arange(60), NONE, 0), twin=(100 + np.arange(16), NONE, 0))
    relocaliser = Relocaliser(StandingFilter(0.3), script, HypothesisSettings())
    assert look(relocaliser, script, SWEEP_RAD, [HERE, TWIN])[-1] is None
    return relocaliser, script


def test_a_twin_holds_up_the_decision_until_it_leads_off_the_map():
    relocaliser, script = twins()
    script.found["twin"] = NONE, NONE, 0.5
    assert look(relocaliser, script, [0.0] * 50)[-1] is None
    script.found["twin"] = NONE, NONE, 1.2
    assert look(relocaliser, script, [0.0])[0].pose.tolist() == HERE.tolist()


def test_a_twin_is_refuted_by_many_missing_landmarks_and_not_by_one_missed_often():
    relocaliser, script = twins()
    script.found["twin"] = NONE, np.array([150]), 0
    assert look(relocaliser, script, [0.0] * 50)[-1] is None
    script.found["twin"] = NONE, 150 + np.arange(15), 0
    assert look(relocaliser, script, [0.0] * 2)[-1].pose.tolist() == HERE.tolist()
