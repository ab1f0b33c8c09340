"""No option is dropped in silence: one that would have no effect is refused."""

from collections import Counter
from typing import Any

from typer import Context
from typer.core import TyperCommand

from embedstore.errors import UsageError


class StrictCommand(TyperCommand):
    """Refuses a second use of an option that holds one value, where typer keeps the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, typed = self.make_parser(ctx).parse_args(list(args))  # it empties the list
        rest = super().parse_args(ctx, args)
        if ctx.resilient_parsing:  # shell completion, of a line that is not finished
            return rest
        for option, uses in Counter(typed).items():
            if uses > 1 and not option.multiple:
                spellings = " / ".join(option.opts + option.secondary_opts)
                ctx.fail(f"{spellings} is given {uses} times, and only one can apply.")
        return rest


def refuse_options(context: Context, *flags: str, reason: str) -> None:
    """Fail if any of these options was typed, even with its default value."""
    names = {flag: option.name for option in context.command.params for flag in option.opts}
    for flag in flags:
        source = context.get_parameter_source(str(names[flag]))
        if source is not None and source.name == "COMMANDLINE":
            raise UsageError(f"{flag} has no effect {reason}.")
