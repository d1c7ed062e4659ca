"""What figures and tables call a sweep's keys, values and metrics."""

from collections.abc import Sequence

from gazeslam.base.errors import InputError
from gazeslam.drawing.titles import title_of
from gazeslam.experiments.samples import Sample
from gazeslam.formats import cells

_TITLES = {"failed": "share of runs that fail"}


class Naming:
    """A label is `OLD=NEW`, for any key, value, scenario or metric, or else names the next category."""

    def __init__(
        self,
        samples: Sequence[Sample],
        metrics: Sequence[str],
        labels: Sequence[str] = (),
        numbers: bool = True,
    ) -> None:
        self._values = {
            key: [*{s.values[key]: 0 for s in samples if s.values[key]}] for key in samples[0].values
        }
        values = [value for listed in self._values.values() for value in listed]
        words = {*self._values, *values, *metrics, *(sample.scenario for sample in samples)}
        renames = {label: label.partition("=") for label in labels if label.partition("=")[0] in words}
        self._renamed = {old: new for old, is_pair, new in renames.values() if is_pair}
        self._classes = [value.rpartition(":")[2] for value in set(values) if ":" in value]

        self.keys = [key for key, listed in self._values.items() if listed]
        self.numeric_keys = [
            key
            for key, listed in self._values.items()
            if numbers and listed[1:] and all(map(cells.is_number, listed))
        ][:2]
        self.other_keys = [key for key in self.keys if key not in self.numeric_keys]
        self._named_keys = self.other_keys or self.keys
        categories = list(dict.fromkeys(map(self._category_values, samples)))
        plain = [label for label in labels if not (label in renames and "=" in label)]
        plain = plain[0].split(",") if len(plain) == 1 < len(categories) else plain
        if plain and len(plain) != len(categories):
            named = "; ".join(" ".join(filter(None, category)) for category in categories)
            raise InputError(
                f"{len(plain)} labels for {len(categories)}: {named}. Give one for each, in that order, "
                "or rename a key, a value or a metric as OLD=NEW"
            )
        self._labels = dict(zip(categories, map(str.strip, plain), strict=False))

    def scenario(self, name: str) -> str:
        return self._renamed.get(name, name)

    def title(self, name: str) -> str:
        return (_TITLES | self._renamed).get(name) or title_of(name)

    def value(self, value: str) -> str:
        """A plug-in goes by its class, where that tells it apart."""
        own = value.rpartition(":")[2]
        return self._renamed.get(value, own if self._classes.count(own) == 1 and ":" in value else value)

    def category(self, sample: Sample) -> str:
        """Without the keys that lie along axes."""
        return self._name(sample, self.other_keys) if self.other_keys else ""

    def variant(self, sample: Sample) -> str:
        if not self.other_keys:
            return self._name(sample, self.keys) or self.scenario(sample.scenario)
        return ", ".join(filter(None, [self.category(sample), self._spell(sample, self.numeric_keys)]))

    def _name(self, sample: Sample, keys: Sequence[str]) -> str:
        return self._labels.get(self._category_values(sample)) or self._spell(sample, keys)

    def _category_values(self, sample: Sample) -> tuple[str, ...]:
        return tuple(sample.values[key] for key in self._named_keys) or (sample.scenario,)

    def _spell(self, sample: Sample, keys: Sequence[str]) -> str:
        def spell(key: str, value: str) -> str:
            speaks = value in self._renamed or (value[0].isalpha() and value.lower() not in ("true", "false"))
            if not key:  # the name of a run or a file
                return value
            return self.value(value) if speaks or ":" in value else f"{self.title(key)} {value}"

        return ", ".join(spell(key, sample.values[key]) for key in keys if sample.values[key])


def number_of(value: str) -> float:
    return cells.parse_number(value, "," in value)
