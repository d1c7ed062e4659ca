"""Score any trajectory file: APE, RPE and coverage."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

import gazeslam
from gazeslam.cli.output import given_twice, print_json, print_table


class _StoreOnce(Action):
    """argparse would keep an option's last value and drop the others."""

    _is_given = False

    def __call__(
        self, parser: ArgumentParser, given: Namespace, value: Any, option: str | None = None
    ) -> None:
        if self._is_given:
            raise given_twice(str(option))
        self._is_given = True
        setattr(given, self.dest, value)


def parse_and_run(arguments: Sequence[str]) -> None:
    parser = ArgumentParser("gazeslam score", description=__doc__, allow_abbrev=False)
    add = partial(parser.add_argument, action=_StoreOnce)
    add("truth", metavar="TRUTH", help="The true trajectory: a TUM, KITTI or EuRoC file.")
    add("estimate", metavar="ESTIMATE", help="The trajectory to score, in any of those formats.")
    add("--align", metavar="none|se2|se3|sim3", default="none", help="Fit it to the truth first.")
    add("--max-time-difference", metavar="S", type=float, default=0.01, help="Of a match; 0.01 by default.")
    add("--time-offset", metavar="S", type=float, default=0.0, help="Added to the estimate's times.")
    add("--times", metavar="FILE", help="The times of a KITTI file's rows.")
    add("--json", action="store_true", help="Print one JSON object and nothing else on stdout.")
    given = parser.parse_args(arguments)
    scores = gazeslam.score(
        given.truth,
        given.estimate,
        given.align,
        max_time_difference_s=given.max_time_difference,
        time_offset_s=given.time_offset,
        times=given.times,
    )
    if given.json:
        print_json(scores)
    else:
        shown = [f"{value:.6f}" if isinstance(value, float) else value for value in scores.values()]
        print_table(["score", "value"], zip(scores, shown, strict=True))
