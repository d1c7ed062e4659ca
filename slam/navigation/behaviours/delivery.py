"""Visit goals in order, in a building that the robot has never seen."""

from dataclasses import replace

from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Command, Frame
from gazeslam.slam.navigation.navigator import Navigator, Status
from gazeslam.slam.navigation.trail import FixedPlaces, Places


class Delivery:
    def __init__(self, navigator: Navigator, goals_m: Array, dead_reckoning: bool = False) -> None:
        self.navigator = navigator
        self.statuses: list[Status] = []
        """The robot's own account of each goal that it is done with."""
        self._goals_m = goals_m
        self._fixed_places = FixedPlaces() if dead_reckoning else None

    @property
    def finished(self) -> bool:
        return len(self.statuses) == len(self._goals_m)

    def route_ahead_body_m(self) -> Array:
        return self.navigator.route_ahead_body_m()

    def act(self, frame: Frame, estimate: Estimate, places: Places, command: Command) -> Command:
        if self._fixed_places is not None:
            self._fixed_places.pose = frame.odometry_pose
            estimate, places = Estimate(frame.odometry_pose, estimate.covariance), self._fixed_places
        self.navigator.sense(frame, estimate, places)
        status = self.navigator.go_to(self._goals_m[len(self.statuses)])
        if status is not Status.DRIVING:
            self.statuses.append(status)
        return replace(command, wheels=self.navigator.wheels)
