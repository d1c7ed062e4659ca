"""The lens of a simulated camera, which must be one that can exist at the camera's field of view."""

from typing import Any, Self

from pydantic import ModelWrapValidatorHandler, model_validator

from gazeslam.slam.base.lens import LEAST_MEASURED_REACH, LensCamera

BARREL = "barrel"
_BARREL_K1 = -0.2
# tan(a) = a + a^3 / 3 + ..., so a fisheye with this k1 bends the middle of the picture just as much.
_BARREL_FISHEYE_K1 = _BARREL_K1 + 1 / 3
# A run's scenario.toml states every key, so one with these and no `allow_fold` was saved before that existed.
_SAVED_KEYS = {"distortion_model", "rolling_shutter_sigma_s", "auto_exposure", "shake_rad", "close_up_zoom"}


class SimulatedLens(LensCamera):
    """Besides coefficients, `distortion` may be "barrel": a cheap lens that follows the field of view."""

    allow_fold: bool = False
    """Simulate a distortion that folds within the picture. No real lens does, and the robot may be misled."""

    _is_barrel: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def _settle_lens(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        name = values.get("distortion") if isinstance(values, dict) else None
        if not isinstance(name, str):
            lens = validate(values)
        elif name == BARREL:
            lens = validate(values | {"distortion": ()})
            lens._fit_barrel()
        else:
            raise ValueError(f"distortion is {name!r}; give a list of coefficients, or {BARREL!r}")
        lens._refuse_fold()
        return lens

    def _fit_barrel(self) -> None:
        """The polynomial where it holds over the whole picture, and else a fisheye, as wide lenses are."""
        self._is_barrel = True
        fields = self.__dict__  # the model is frozen, but not yet in use
        fields["distortion"] = (_BARREL_K1, 0.0, 0.0, 0.0)
        if self.distortion_model == "fisheye" or self._likely_reach < 1:
            fields["distortion_model"] = "fisheye"
            fields["distortion"] = (_BARREL_FISHEYE_K1, 0.0, 0.0, 0.0)

    @property
    def _likely_reach(self) -> float:
        """The lens that is simulated has a drawn k1, which must not fold either."""
        return self.reach_before_fold(-self.distortion_error_sigma)

    def _refuse_fold(self) -> None:
        """Near a fold, a small error of k1 moves a ray without bound, which no linearised filter covers."""
        is_measured = self.fx is not None
        reach = self._likely_reach
        if self.allow_fold or reach >= (LEAST_MEASURED_REACH if is_measured else 1):
            return
        if self.model_fields_set >= _SAVED_KEYS and "allow_fold" not in self.model_fields_set:
            self.__dict__["allow_fold"] = True
            return
        lens = f"the {self.distortion_model} distortion {list(self.distortion)}"
        if self.distortion_error_sigma:
            lens += f", with k1 lower by its sigma of {self.distortion_error_sigma:g},"
        view = f"fx = {self.fx:g}" if is_measured else f"horizontal_fov_deg = {self.horizontal_fov_deg:g}"
        raise ValueError(
            f"{lens} folds back on itself {int(100 * reach)}% of the way to the picture's corner at {view}, "
            f"and no real lens does; narrow the view, or set camera.distortion={BARREL}, which fits any view"
        )

    def _with_lens_as_stated(self, values: dict[str, Any]) -> dict[str, Any]:
        """Dumped values with the barrel lens by its name, so that it follows a later change of view."""
        if self._is_barrel and "distortion" in values:
            values["distortion"] = BARREL
            if "distortion_model" not in self.model_fields_set:
                values.pop("distortion_model", None)
        return values
