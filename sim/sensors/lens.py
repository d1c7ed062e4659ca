"""The lens of a simulated camera, and a check that its distortion does not fold within the picture.

A distortion polynomial folds where rays farther from the axis begin to land nearer the picture's centre.
"""

from typing import Any, Self

from pydantic import ModelWrapValidatorHandler, model_validator

from gazeslam.slam.base.lens import LEAST_MEASURED_REACH, LensCamera

BARREL = "barrel"
_BARREL_K1 = -0.2
# tan(a) = a + a^3 / 3 + ..., so a fisheye with this k1 bends the middle of the picture just as much.
_BARREL_FISHEYE_K1 = _BARREL_K1 + 1 / 3


class SimulatedLens(LensCamera):
    """Besides coefficients, `distortion` may be "barrel": a low-cost lens that suits any field of view."""

    _is_barrel: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def _accept_barrel_by_name(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        name = values.get("distortion") if isinstance(values, dict) else None
        if not isinstance(name, str):
            lens = validate(values)
        elif name == BARREL:
            lens = validate(values | {"distortion": ()})
            lens._fit_barrel()
        else:
            raise ValueError(f"distortion is {name!r}; give a list of coefficients, or {BARREL!r}")
        return lens

    def _fit_barrel(self) -> None:
        """Sets the coefficients of "barrel": radial-tangential, or a fisheye's if that would fold."""
        self._is_barrel = True
        fields = self.__dict__  # the model is frozen, but not yet in use
        fields["distortion"] = (_BARREL_K1, 0.0, 0.0, 0.0)
        if self.distortion_model == "fisheye" or self._reach_at_low_k1 < 1:
            fields["distortion_model"] = "fisheye"
            fields["distortion"] = (_BARREL_FISHEYE_K1, 0.0, 0.0, 0.0)

    @property
    def _reach_at_low_k1(self) -> float:
        """`reach_before_fold` with k1 lower by one sigma, since the simulated k1 has a random error."""
        return self.reach_before_fold(-self.distortion_error_sigma)

    @property
    def fold_warning(self) -> str:
        """A warning if the lens folds too early, or "". Near a fold, a small error of k1 moves rays far."""
        is_measured = self.fx is not None
        reach = self._reach_at_low_k1
        if reach >= (LEAST_MEASURED_REACH if is_measured else 1):
            return ""
        lens = f"The {self.distortion_model} distortion {list(self.distortion)}"
        if self.distortion_error_sigma:
            lens += f", with k1 lower by its sigma of {self.distortion_error_sigma:g},"
        view = f"fx = {self.fx:g}" if is_measured else f"horizontal_fov_deg = {self.horizontal_fov_deg:g}"
        return (
            f"{lens} folds back on itself {int(100 * reach)}% of the way to the picture's corner at {view}. "
            "No real lens does, and the covariance may not cover it. Narrow the view, or set "
            f"camera.distortion={BARREL}, which fits any view."
        )

    def _with_lens_as_stated(self, values: dict[str, Any]) -> dict[str, Any]:
        """Puts "barrel" back into dumped settings, so that it is fitted anew if the field of view changes."""
        if self._is_barrel and "distortion" in values:
            values["distortion"] = BARREL
            if "distortion_model" not in self.model_fields_set:
                values.pop("distortion_model", None)
        return values
