from gazeslam.slam.settings import SlamSettings


def test_a_stored_table_of_hypotheses_keeps_its_priors():
    stored = {"hypotheses": {"slip_per_s": 0.5, "least_inliers": 9}, "motion": {"knock_per_s": 0.25}}
    motion = SlamSettings.model_validate(stored).motion
    assert (motion.slip_per_s, motion.knock_per_s) == (0.5, 0.25)
