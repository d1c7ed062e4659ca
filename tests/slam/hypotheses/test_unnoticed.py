import numpy as np

from gazeslam.slam.hypotheses.unnoticed import UnnoticedMoves

HERE, SIGMAS = np.zeros(3), np.array([0.2, 0.2, 0.2])


def suspected():
    moves = UnnoticedMoves()
    moves.suspect(10, 0.0, HERE, -4.0, SIGMAS)
    return moves


def weigh(moves, serial, log_odds, is_refound=False):
    moves.weigh(np.array([serial]), np.array([log_odds]), np.array([is_refound]), 5.0)


def test_only_landmarks_from_before_a_move_speak_of_it():
    moves = suspected()
    weigh(moves, 12, 4.5)
    assert not moves.likely and not np.any(moves.covariance(HERE))
    weigh(moves, 3, 4.5)
    assert moves.likely
    weigh(moves, 3, -10)
    assert not moves.moves


def test_a_doubtful_heading_grows_into_a_doubtful_place():
    moves = suspected()
    weigh(moves, 3, 4.5)
    near, far = moves.covariance(HERE), moves.covariance(np.array([10.0, 0, 0]))
    assert far[0, 0] == near[0, 0] and far[1, 1] > 50 * near[1, 1]


def test_what_few_landmarks_put_right_stays_in_doubt_until_another_is_found_again():
    moves = UnnoticedMoves()
    moves.leave_remainder(10, 0.0, HERE, SIGMAS, -1.0)
    weigh(moves, 3, -10)
    assert moves.covariance(HERE)[0, 0] > 0.01 and not moves.likely
    weigh(moves, 3, -10, is_refound=True)
    assert not moves.moves
