"""Gaze control as a Gymnasium environment: the agent turns the head, and the testbed does the rest."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from threadpoolctl import ThreadpoolController

from gazeslam.attention.images import to_rgb
from gazeslam.base.errors import InputError, suggest
from gazeslam.drawing.live.dashboard import Dashboard
from gazeslam.drawing.live.screens import FRAMES_PER_S
from gazeslam.loop.robot import as_head_angles
from gazeslam.loop.timing import one_thread
from gazeslam.overrides import SettingsLike, as_overrides
from gazeslam.results.folder import run_title
from gazeslam.running.setup import ScenarioLike, prepare
from gazeslam.running.simulation import open_session
from gazeslam.scenarios.loader import with_overrides
from gazeslam.scores.rewards import DEFAULT_REWARD, REWARDS, Info, describe_step
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.estimates import LOOP_TRAVEL_M
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Frame
from gazeslam.slam.gaze.view import GazeView

Observation = dict[str, Array]
SECTORS = 24
_SECTOR_PANS_RAD = (np.arange(SECTORS) + 0.5) * 2 * np.pi / SECTORS - np.pi
_ROUTE_POINTS, _ROUTE_REACH_M = 16, 5.0
_MAX_COUNT, _MAX_SIGMA, _MAX_NATS = 100, 10.0, 30.0


class _HeldGaze:
    target = HeadAngles()

    def choose(self, view: GazeView) -> HeadAngles:
        return self.target


class GazeEnv(gymnasium.Env[Observation, Array]):
    """An episode is one run of the scenario, and a step is one frame.

    The action is the head's target, as shares of its pan and tilt limits. `reward` is a name, or a function
    of a step's `info`, which holds the truth. The last step's `info["metrics"]` has the run's scores. With
    `keep_building`, every episode is in the first one's building, and only the sensors' errors change.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": FRAMES_PER_S}  # noqa: RUF012

    def __init__(
        self,
        scenario: ScenarioLike = "office",
        settings: SettingsLike = None,
        frames: int | None = None,
        render_mode: str | None = None,
        reward: str | Callable[[Info], float] = DEFAULT_REWARD,
        keep_building: bool = False,
    ) -> None:
        if not callable(reward) and reward not in REWARDS:
            raise InputError(f"the reward is {reward!r}; {suggest(str(reward), REWARDS)}")
        self._reward = reward if callable(reward) else REWARDS[reward]
        self.render_mode, self._keeps_building = render_mode, keep_building
        self._setup = prepare(scenario, {**as_overrides(settings), "budget": {}}, frames)
        camera, head = self._setup.scenario.as_told.camera.pinhole, self._setup.scenario.head
        self._limits_rad = np.array([head.pan_limit_rad, head.tilt_limit_rad])
        self._gaze, self._episode = _HeldGaze(), ExitStack()
        self._is_running = False
        self._building: int | None = None
        self.action_space = spaces.Box(-1, 1, (2,))
        self.observation_space: Any = spaces.Dict(
            image=spaces.Box(0, 255, (camera.height, camera.width, 3), np.uint8),
            head_rad=spaces.Box(-np.pi, np.pi, (2,)),
            pose_sigmas=spaces.Box(0, _MAX_SIGMA, (3,)),
            landmarks=spaces.Box(0, _MAX_COUNT, (3, SECTORS)),
            information_nats=spaces.Box(0, _MAX_NATS, (SECTORS,)),
            route_ahead_m=spaces.Box(-_ROUTE_REACH_M, _ROUTE_REACH_M, (_ROUTE_POINTS, 2)),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """A seed gives the world of `gazeslam run --seed`; without one, the next world is drawn at random.

        `options` may hold `keep_building`, or the seed of the `building` to use.
        """
        super().reset(seed=seed)
        self.close()
        setup = self._setup.with_seed(int(self.np_random.integers(2**31)) if seed is None else seed)
        if (building := self._chosen_building(options or {})) is not None:
            setup = replace(setup, scenario=with_overrides(setup.scenario, {"world.seed": building}))
        self._building = setup.scenario.world_seed
        self._session = session = self._episode.enter_context(open_session(setup))
        robot = session.loop.robot
        self._policy, self._policy_tilt_rad = robot.gaze, robot.added_tilt_rad
        robot.gaze, robot.added_tilt_rad = self._gaze, setup.scenario.gaze.tilt_rad or 0.0
        self._dashboard = Dashboard(
            session.loop, run_title(session.identity), robot.settings.camera.pinhole, session.plan
        )
        self._libraries = ThreadpoolController()
        self._is_running = True
        with one_thread(self._libraries):
            self._perceive(session.loop.source.first_frame())
            return self._observe(), self._describe(self.view) | {
                "seed": setup.scenario.seed,
                "building": self._building,
            }

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, Info]:
        self._require_episode()
        if np.shape(action) != (2,) or not np.isfinite(action).all():
            raise InputError(f"an action is two numbers between -1 and 1, not {action!r}")
        loop, before = self._session.loop, self.view
        self._gaze.target = HeadAngles(*np.clip(action, -1, 1) * self._limits_rad)
        with one_thread(self._libraries):
            if frame := loop.act(before.frame, before.estimate):
                self._perceive(frame)
            observation, info = self._observe(), self._describe(before)
        terminated = frame is None
        loop.cut_short = truncated = not terminated and len(loop.log) >= (self._setup.max_frames or np.inf)
        self._is_running = not (terminated or truncated)
        if not self._is_running:
            info["metrics"] = self._session.score().metrics
        return observation, float(self._reward(info)), terminated, truncated, info

    def policy_action(self) -> Array:
        """What the scenario's `gaze.policy` would do now: a baseline, or a teacher. Ask once a step."""
        self._require_episode()
        assert self._policy is not None
        pan_rad, tilt_rad = as_head_angles(self._policy.choose(self.view))
        tilt_rad += self._policy_tilt_rad - self._session.loop.robot.added_tilt_rad
        shares = (pan_rad, tilt_rad) / np.maximum(self._limits_rad, 1e-9)
        return np.clip(shares, -1, 1).astype(np.float32)

    def render(self) -> Any:
        return self._dashboard.draw(self.view.frame, self.view.estimate) if self.render_mode else None

    def close(self) -> None:
        self._is_running = False
        self._episode.close()

    def _require_episode(self) -> None:
        if not self._is_running:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")

    def _chosen_building(self, options: dict[str, Any]) -> int | None:
        if unknown := options.keys() - {"keep_building", "building", "reset_mask"}:
            raise InputError(
                f"{min(unknown)} is not an option of reset(); it takes keep_building and building"
            )
        is_kept = options.get("keep_building", self._keeps_building)
        return options.get("building", self._building if is_kept else None)

    def _perceive(self, frame: Frame) -> None:
        loop = self._session.loop
        self.view = loop.robot.gaze_view(frame, loop.perceive(frame))
        self._true_pose = loop.source.true_pose()

    def _describe(self, before: GazeView) -> Info:
        assert self._true_pose is not None
        return describe_step(before, self.view, self._true_pose)

    def _observe(self) -> Observation:
        view, known = self.view, self.view.landmarks
        kinds = (known.is_tracked, ~known.is_tracked, known.unseen_for_m >= LOOP_TRAVEL_M)
        sectors = np.minimum((known.azimuths_rad + np.pi) * SECTORS / (2 * np.pi), SECTORS - 1).astype(int)
        route_m = view.route_ahead_body_m if len(view.route_ahead_body_m) else np.zeros((1, 2))
        values = {
            "head_rad": view.head,
            "pose_sigmas": np.sqrt(view.estimate.covariance.diagonal().clip(0)),
            "landmarks": [np.bincount(sectors[rows], minlength=SECTORS) for rows in kinds],
            "information_nats": view.expected_information(_SECTOR_PANS_RAD) if view.find_covariance else 0,
            "route_ahead_m": route_m.take(range(_ROUTE_POINTS), axis=0, mode="clip"),
        }
        boxes, image = self.observation_space, view.frame.image
        return {
            "image": np.zeros(boxes["image"].shape, np.uint8) if image is None else to_rgb(image).copy()
        } | {
            name: np.clip(value, boxes[name].low, boxes[name].high).astype(np.float32)
            for name, value in values.items()
        }


gymnasium.register("Gaze-v0", entry_point=GazeEnv)  # type: ignore[arg-type]
