import numpy as np
import pytest
from filterpy.kalman import predict, update
from scipy.linalg import block_diag

from gazeslam.slam.filter.compressed.covariance import Covariance


class Twin:
    """The compressed covariance and filterpy's dense filter, given the same operations."""

    def __init__(self, rng):
        self.rng, self.compressed = rng, Covariance()
        self.blocks, self.means = [], {}
        self.x, self.P = np.zeros(0), np.zeros((0, 0))

    def positive(self, size):
        root = self.rng.normal(size=(size, size))
        return root @ root.T + 0.1 * np.eye(size)

    def states(self, blocks):
        return np.array([3 * self.blocks.index(block) + axis for block in blocks for axis in range(3)])

    def pick(self, count):
        blocks = self.rng.choice(self.blocks, count, replace=False)
        self.compressed.fetch(blocks)
        self.collect()
        return blocks

    def collect(self):
        corrections = self.compressed.take_corrections()
        for block in self.blocks:
            self.means[block] = self.means[block] + corrections[block]

    def add(self):
        covariance = self.positive(3)
        (block,) = self.compressed.add(covariance)
        self.blocks.append(block)
        self.means[block] = np.zeros(3)
        self.x, self.P = np.append(self.x, np.zeros(3)), block_diag(self.P, covariance)

    def remove(self):
        block = self.rng.choice(self.blocks)
        keep = np.delete(np.arange(len(self.x)), self.states([block]))
        self.compressed.remove(np.array([block]))
        self.blocks.remove(block)
        self.x, self.P = self.x[keep], self.P[np.ix_(keep, keep)]

    def move(self):
        sources = self.pick(2)
        jacobian, noise = self.rng.normal(size=(3, 6)) / 3, self.positive(3)
        self.compressed.transform(sources[:1], sources, jacobian, noise)
        self.means[sources[0]] = jacobian @ np.concatenate([self.means[block] for block in sources])
        target = self.states(sources[:1])
        F, Q = np.eye(len(self.x)), np.zeros_like(self.P)
        F[np.ix_(target, self.states(sources))], Q[np.ix_(target, target)] = jacobian, noise
        self.x, self.P = predict(self.x, self.P, F, Q)

    def measure(self):
        blocks = self.pick(4).reshape(2, 2)
        jacobians, residuals = self.rng.normal(size=(2, 2, 6)), self.rng.normal(size=(2, 2))
        noises = np.array([self.positive(2), self.positive(2)])
        self.compressed.update(blocks, jacobians, residuals, noises)
        self.collect()
        H = np.zeros((4, len(self.x)))
        H[:2, self.states(blocks[0])], H[2:, self.states(blocks[1])] = jacobians
        self.x, self.P = update(self.x, self.P, H @ self.x + residuals.ravel(), block_diag(*noises), H)

    def look(self):
        self.pick(3)

    def make_room(self):
        self.compressed.make_room(30, np.zeros(0, int))

    def settle(self):
        self.compressed.settle()
        self.collect()


@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_of_operations_matches_filterpy(seed, monkeypatch):
    monkeypatch.setattr("gazeslam.slam.filter.compressed.store._SLICE_COLUMNS", 7)
    monkeypatch.setattr("gazeslam.slam.filter.compressed.store._CAPACITIES", ())
    monkeypatch.setattr("gazeslam.slam.filter.compressed.store._STRIP_ROWS", 12)
    monkeypatch.setattr("gazeslam.slam.filter.compressed.store._PRODUCTS_PER_INSTALMENT", 3000)
    twin = Twin(np.random.default_rng(seed))
    for _ in range(20):
        twin.add()
    operations = [twin.add, twin.remove, twin.move, twin.measure, twin.settle, twin.look, twin.make_room]
    for index in twin.rng.choice(7, 250, p=[0.14, 0.06, 0.15, 0.2, 0.1, 0.15, 0.2]):
        operations[index]()

    blocks = twin.pick(len(twin.blocks))
    states = twin.states(blocks)
    covariance = twin.compressed.project_jointly(blocks[:, None], np.tile(np.eye(3), (len(blocks), 1, 1)))
    np.testing.assert_allclose(covariance, twin.P[np.ix_(states, states)], atol=1e-9)
    np.testing.assert_allclose(
        np.concatenate([twin.means[block] for block in blocks]), twin.x[states], atol=1e-9
    )


def drive_round_a_ring(laps, count=150):
    """A walker on a ring of landmarks measures the three nearest. Returns their final covariance."""
    rng, covariance = np.random.default_rng(0), Covariance()
    walker, landmarks = covariance.add(np.zeros((3, 3))), []
    offset = np.tile(np.hstack([-np.eye(3), np.eye(3)]), (3, 1, 1))
    for step in range(laps * count):
        covariance.transform(walker, walker, np.eye(3), 1e-7 * np.eye(3))
        while len(landmarks) < min(step + 3, count):
            landmarks.append(covariance.add(1e-2 * np.eye(3))[0])
        blocks = np.array([(walker[0], landmarks[(step + ahead) % count]) for ahead in range(3)])
        covariance.fetch(blocks.ravel())
        covariance.update(
            blocks, offset, 1e-3 * rng.normal(size=(3, 3)), np.tile(1e-6 * np.eye(3), (3, 1, 1))
        )
        if not covariance.make_room(90, walker):
            covariance.settle()
            covariance.fetch(walker)
    covariance.settle()
    return covariance.stored_marginals(np.array([landmarks]))[0]


def test_a_large_map_is_a_little_less_sure_than_the_plain_filter_and_never_more(monkeypatch):
    exact = drive_round_a_ring(2)
    monkeypatch.setattr("gazeslam.slam.filter.compressed.store.EXACT_STATES", 0)
    large = drive_round_a_ring(2)
    assert np.linalg.eigvalsh(large - exact).min() > -1e-15
    assert 1.0001 < np.trace(large) / np.trace(exact) < 1.1
