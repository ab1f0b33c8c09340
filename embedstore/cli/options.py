"""Options made from the library's settings. None is dropped in silence."""

from collections import Counter
from inspect import Parameter
from typing import Annotated, Any

from typer import Context, Option
from typer.core import TyperCommand

from embedstore.errors import UsageError
from embedstore.settings.base import Settings


def parameters_for(settings: type[Settings], *, without: tuple[str, ...] = ()) -> list[Parameter]:
    """Each is None unless it is given."""
    parameters = []
    for name, how in settings.options().items():
        if name not in without:
            flags = how.flags or f"--{name.replace('_', '-')}"
            kind = Annotated[how.kind | None, Option(flags, metavar=how.metavar, help=how.help)]  # type: ignore[name-defined]
            parameters.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            )
    return parameters


class StrictCommand(TyperCommand):
    """Refuses a second use of an option that holds one value, where typer keeps the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = self._spread(args)
        _, _, typed = self.make_parser(ctx).parse_args(list(args))  # it empties the list
        rest = super().parse_args(ctx, args)
        if ctx.resilient_parsing:  # shell completion, of a line that is not finished
            return rest
        for option, uses in Counter(typed).items():
            if uses > 1 and not option.multiple:
                spellings = " / ".join(option.opts + option.secondary_opts)
                ctx.fail(f"{spellings} is given {uses} times, and only one can apply.")
        return rest

    def _spread(self, args: list[str]) -> list[str]:
        """`--toward a b` as `--toward a --toward b`, for the options that show `WORD...`."""
        lists = {flag for each in self.params if each.metavar == "WORD..." for flag in each.opts}
        spread: list[str] = []
        flag = ""
        for argument in args:
            if argument.startswith("-"):
                flag = argument.partition("=")[0]
            elif flag in lists and spread[-1] != flag:
                spread.append(flag)
            spread.append(argument)
        return spread


def refuse_options(context: Context, *flags: str, reason: str) -> None:
    """Fail if any of these options was typed, even with its default value."""
    names = {flag: option.name for option in context.command.params for flag in option.opts}
    for flag in flags:
        source = context.get_parameter_source(str(names[flag]))
        if source is not None and source.name == "COMMANDLINE":
            raise UsageError(f"{flag} has no effect {reason}.")
