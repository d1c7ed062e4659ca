import numpy as np

from gazeslam.slam.mapping.belief import JUNCTION, Belief
from gazeslam.slam.mapping.points import Points
from gazeslam.slam.mapping.settings import BeliefSettings

ROWS = np.arange(4)
TRUE, SLIDING, OUTLYING, CROSSING = ROWS


def test_only_a_true_point_earns_its_full_weight_and_may_close_a_loop():
    points, random = Points(), np.random.default_rng(0)
    belief = Belief(points, BeliefSettings())
    points.evidence[ROWS], points.non_planarity[CROSSING] = belief.after(0), JUNCTION
    assert not belief.may_close(ROWS).any()
    for frame in range(30):
        residuals = random.normal(0, 0.4, (4, 2))
        residuals[SLIDING] += 0.7  # well inside the gate, but always one way
        belief.weigh(ROWS, residuals, (frame % 3 > 0) | (ROWS != OUTLYING))
        belief.weigh_planarity(ROWS, np.full(4, 0.2), np.full(4, frame + 1))
    assert belief.may_close(ROWS).tolist() == [True, False, False, False]
    assert (belief.of(ROWS) >= belief.settings.to_store).tolist() == [True, False, False, True]
    factors = belief.noise_factors(ROWS)
    assert factors[TRUE] < 4 and factors[SLIDING] > 20
