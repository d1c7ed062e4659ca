"""Two things about which typer is silent: an option that is given twice, and Ctrl-C."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from gazeslam.cli.output import exit_interrupted, given_twice


class StrictCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would keep an option's last value and drop the others."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise given_twice(option.opts[0])
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            exit_interrupted(interrupt)
