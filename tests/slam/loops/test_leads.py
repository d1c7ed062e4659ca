import numpy as np

from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.loops.leads import Leads
from gazeslam.slam.loops.places import Place, Survey
from gazeslam.slam.tracking.protocol import View

NONE = np.zeros(0, int)
HERE, TWIN = np.zeros(3), np.array([0.0, 5.0, 0.0])


class StandingFilter:
    pose = np.zeros(3)

    def __init__(self, spacing_m):
        self.spacing_m = spacing_m

    def positions_world_m(self, rows):
        return np.outer(rows % 100 * self.spacing_m, (1, 0, 0))


class Script:
    """What a check finds at each pose: witnesses, absentees, and how far off the map it is."""

    def __init__(self, **found):
        self.found = found

    def at(self, pose):
        return self.found["twin" if pose[1] else "here"]

    def verify(self, view, head, rows, pose, covariance=None):
        witnesses, absentees, _ = self.at(pose)
        return Place(pose, 1e-4 * np.eye(3), 0, witnesses, len(witnesses), absentees)

    def survey(self, pose, rows):
        return Survey(self.at(pose)[2], NONE, np.zeros(0))


def look(leads, script, pans_rad, poses=(), grey=128):
    """The place that each look settles on, or None."""
    proposals = [script.verify(None, None, None, pose) for pose in poses]
    return [
        leads.weigh(View(None, np.full((8, 8), grey), None), HeadAngles(pan_rad), NONE, proposals)
        for pan_rad in pans_rad
    ]


SWEEP_RAD = np.arange(0, 3.6, 0.15)


def test_a_place_is_accepted_only_after_a_look_around():
    script = Script(here=(np.arange(20), NONE, 0))
    places = look(Leads(StandingFilter(0.3), script), script, SWEEP_RAD, [HERE])
    assert places[:17] == [None] * 17
    assert places[-1].pose.tolist() == HERE.tolist()


def test_the_head_waits_out_glare_but_not_for_ever():
    script = Script(here=(np.arange(20), NONE, 0))
    leads = Leads(StandingFilter(0.3), script)
    assert look(leads, script, [0.7] * 10, [HERE], grey=255) == [None] * 10
    assert leads.telling_pan_rad == 0.7
    assert look(leads, script, [0.7] * 2 + [*SWEEP_RAD], [HERE], grey=255)[-1] is not None


def test_one_piece_of_furniture_proves_nothing():
    script = Script(here=(np.arange(25), NONE, 0))
    assert look(Leads(StandingFilter(0.03), script), script, SWEEP_RAD, [HERE])[-1] is None


def twins():
    script = Script(here=(np.arange(60), NONE, 0), twin=(100 + np.arange(16), NONE, 0))
    leads = Leads(StandingFilter(0.3), script)
    assert look(leads, script, SWEEP_RAD, [HERE, TWIN])[-1] is None
    return leads, script


def test_a_twin_holds_up_the_decision_until_it_leads_off_the_map():
    leads, script = twins()
    script.found["twin"] = NONE, NONE, 0.5
    assert look(leads, script, [0.0] * 50)[-1] is None
    script.found["twin"] = NONE, NONE, 1.2
    assert look(leads, script, [0.0])[0].pose.tolist() == HERE.tolist()


def test_a_twin_is_refuted_by_many_missing_landmarks_and_not_by_one_missed_often():
    leads, script = twins()
    script.found["twin"] = NONE, np.array([150]), 0
    assert look(leads, script, [0.0] * 50)[-1] is None
    script.found["twin"] = NONE, 150 + np.arange(15), 0
    assert look(leads, script, [0.0] * 2)[-1].pose.tolist() == HERE.tolist()
