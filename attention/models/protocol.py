"""What a saliency model is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass(frozen=True, slots=True)
class DescribedMap:
    """A saliency map whose model can also say what makes each region salient."""

    values: np.ndarray
    describe: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From peaks (n, 2: column, row) and boxes (n, 4), in whole cells of the map, to (n, k) descriptors."""


class SaliencyModel(Protocol):
    def saliency(self, image: np.ndarray) -> np.ndarray | DescribedMap:
        """A 2-D map, at any size, that covers the RGB or grey uint8 image. Zero or less means not salient."""
        ...


class TunableModel(ABC):
    """A model in two stages. Only the second depends on its settings, so tuning runs the first once."""

    @staticmethod
    @abstractmethod
    def features(image: np.ndarray) -> Any: ...

    @abstractmethod
    def combine(self, features: Any) -> np.ndarray | DescribedMap: ...

    def saliency(self, image: np.ndarray) -> np.ndarray | DescribedMap:
        return self.combine(self.features(image))


def values_of(saliency: np.ndarray | DescribedMap) -> np.ndarray:
    return saliency.values if isinstance(saliency, DescribedMap) else saliency
