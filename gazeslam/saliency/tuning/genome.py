"""A model's settings as genes."""

from collections.abc import Collection

import numpy as np

from gazeslam.attention.settings import FixationSettings


class Genome:
    """Maps a model's free settings to and from the unit cube, by the bounds of each field."""

    def __init__(self, start: FixationSettings, held: Collection[str]) -> None:
        self._start = start
        properties = start.model_json_schema()["properties"]
        self.names = [name for name in properties if name not in held]
        self._lowest = np.array([properties[name]["minimum"] for name in self.names], float)
        self._span = np.array([properties[name]["maximum"] for name in self.names], float) - self._lowest

    def start_genes(self) -> np.ndarray:
        return ([getattr(self._start, name) for name in self.names] - self._lowest) / self._span

    def decode(self, genes: np.ndarray) -> FixationSettings:
        """Rounded, so that the file that is written holds exactly what was scored."""
        values = (self._lowest + genes * self._span).tolist()
        return self._start.model_copy(
            update={
                name: round(value, None if isinstance(getattr(self._start, name), int) else 3)
                for name, value in zip(self.names, values, strict=True)
            }
        )
