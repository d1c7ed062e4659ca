"""Gaze control as a Gymnasium environment: the agent turns the head, and the testbed does the rest."""

from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gazeslam.attention.images import to_rgb
from gazeslam.base.errors import InputError
from gazeslam.drawing.dashboard import Dashboard
from gazeslam.drawing.screens import FRAMES_PER_S
from gazeslam.overrides import SettingsLike, as_overrides
from gazeslam.results.folder import run_title
from gazeslam.running.setup import ScenarioLike, prepare
from gazeslam.running.simulation import open_session
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.gaze.view import GazeView

Observation = dict[str, Array]
SECTORS = 24
_ROUTE_POINTS, _ROUTE_REACH_M = 16, 5.0
_MAX_COUNT, _MAX_SIGMA = 100, 10.0


class _HeldGaze:
    target = HeadAngles()

    def choose(self, view: GazeView) -> HeadAngles:
        return self.target


class GazeEnv(gymnasium.Env[Observation, Array]):
    """An episode is one run of the scenario, and a step is one frame.

    The action is the head's target, as shares of its pan and tilt limits. The reward is minus the position
    error in metres. The last step's `info["metrics"]` holds the run's scores.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": FRAMES_PER_S}  # noqa: RUF012

    def __init__(
        self,
        scenario: ScenarioLike = "office",
        settings: SettingsLike = None,
        frames: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = render_mode
        self._setup = prepare(
            scenario, {**as_overrides(settings), "budget": {}}, frames
        )  # an episode has none
        camera, head = self._setup.scenario.camera.pinhole, self._setup.scenario.head
        self._limits_rad = np.array([head.pan_limit_rad, head.tilt_limit_rad])
        self._gaze, self._episode = _HeldGaze(), ExitStack()
        self._is_running = False
        self.action_space = spaces.Box(-1, 1, (2,))
        self.observation_space: Any = spaces.Dict(
            image=spaces.Box(0, 255, (camera.height, camera.width, 3), np.uint8),
            head_rad=spaces.Box(-np.pi, np.pi, (2,)),
            pose_sigmas=spaces.Box(0, _MAX_SIGMA, (3,)),
            landmarks=spaces.Box(0, _MAX_COUNT, (3, SECTORS)),
            route_ahead_m=spaces.Box(-_ROUTE_REACH_M, _ROUTE_REACH_M, (_ROUTE_POINTS, 2)),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """A seed gives the world of `gazeslam run --seed`; without one, the next world is drawn at random."""
        super().reset(seed=seed)
        self.close()
        setup = self._setup.with_seed(int(self.np_random.integers(2**31)) if seed is None else seed)
        self._session = session = self._episode.enter_context(open_session(setup))
        session.loop.robot.gaze = self._gaze
        self._dashboard = Dashboard(
            session.loop, run_title(session.identity), setup.scenario.camera.pinhole, session.plan
        )
        self._is_running = True
        self._perceive(session.loop.source.first_frame())
        return self._observe(), {"seed": setup.scenario.seed}

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._is_running:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")
        if np.shape(action) != (2,) or not np.isfinite(action).all():
            raise InputError(f"an action is two numbers between -1 and 1, not {action!r}")
        loop = self._session.loop
        self._gaze.target = HeadAngles(*np.clip(action, -1, 1) * self._limits_rad)
        if frame := loop.act(self._view.frame, self._view.estimate):
            self._perceive(frame)
        terminated = frame is None
        loop.cut_short = truncated = not terminated and len(loop.log) >= (self._setup.max_frames or np.inf)
        self._is_running = not (terminated or truncated)
        info = {} if self._is_running else {"metrics": self._session.score().metrics}
        return self._observe(), -self._error_m, terminated, truncated, info

    def render(self) -> Any:
        return self._dashboard.draw(self._view.frame, self._view.estimate) if self.render_mode else None

    def close(self) -> None:
        self._is_running = False
        self._episode.close()

    def _perceive(self, frame: Frame) -> None:
        loop = self._session.loop
        estimate = loop.perceive(frame)
        self._view = loop.robot.gaze_view(frame, estimate)
        self._error_m = float(np.hypot(*(estimate.pose - loop.source.true_pose())[:2]))

    def _observe(self) -> Observation:
        view, known = self._view, self._view.landmarks
        kinds = (known.is_tracked, ~known.is_tracked, known.unseen_for_m >= LOOP_TRAVEL_M)
        counts = [np.histogram(known.azimuths_rad[rows], SECTORS, (-np.pi, np.pi))[0] for rows in kinds]
        route_m = view.route_ahead_body_m if len(view.route_ahead_body_m) else np.zeros((1, 2))
        route_m = np.pad(route_m, ((0, _ROUTE_POINTS), (0, 0)), "edge")
        values = {
            "image": 0 if view.frame.image is None else to_rgb(view.frame.image),
            "head_rad": view.head,
            "pose_sigmas": np.sqrt(view.estimate.covariance.diagonal().clip(0)),
            "landmarks": counts,
            "route_ahead_m": route_m[:_ROUTE_POINTS],
        }
        return {
            name: np.clip(values[name], box.low, box.high).astype(box.dtype)
            for name, box in self.observation_space.items()
        }


gymnasium.register("Gaze-v0", entry_point=GazeEnv)  # type: ignore[arg-type]
