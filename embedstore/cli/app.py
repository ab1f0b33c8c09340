"""What all commands share: the store argument, common options, and how failures are shown."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from embedstore.cli.bars import Bars
from embedstore.cli.options import StrictCommand
from embedstore.cli.output import Output, notice
from embedstore.errors import EmbedstoreError, UsageError
from embedstore.storage.database import DEFAULT_WAIT
from embedstore.store import Store

_GROUPS = {
    "build": "Build a store",
    "query": "Ask the vectors",
    "analyse": "Look into a corpus",
    "synonyms": "Look into a corpus",
    "change": "Look into a corpus",
    "plot": "Look into a corpus",
    "maintain": "Look after a store",
    "demo": "Try it",
}
"""The help's headings, by the module that defines a command."""


class _GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for name, each in self.commands.items():
            heading = _GROUPS[each.callback.__module__.rpartition(".")[2]]
            summary = each.get_short_help_str(formatter.width - 16)
            groups.setdefault(heading, []).append((name.ljust(11), summary))
        for heading, rows in groups.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_GroupedCommands,
    help="Word vectors from your own text, kept exact and up to date in one DuckDB file.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

VectorsName = Annotated[
    str | None,
    Option("--vectors", metavar="NAME", help="A named set of vectors, not the default one."),
]
Top = Annotated[int, Option("-k", min=1, help="How many results.")]
Where = Annotated[
    str | None,
    Option(
        metavar="CONDITION", help="Only these documents: SQL in which metadata keys are columns."
    ),
]

_STORE = Annotated[str, Argument(metavar="STORE", help="The store's file.")]
_FORMS = {
    "as_json": (Annotated[bool, Option("--json", help="Print an array of JSON objects.")], False),
    "as_csv": (Annotated[bool, Option("--csv", help="Print CSV.")], False),
}
_LIMITS = {
    "wait": (
        Annotated[float, Option(metavar="SECONDS", min=0, help="How long to wait for a lock.")],
        DEFAULT_WAIT,
    ),
    "threads": (
        Annotated[
            int | None, Option(min=1, help="For DuckDB, BLAS and the kernels. Default: all cores.")
        ],
        None,
    ),
    "memory_limit": (
        Annotated[
            str | None, Option(metavar="SIZE", help="Such as 4GB. Default: 60% of the memory.")
        ],
        None,
    ),
}

Command = Callable[..., None]


def command(
    example: str, *, creates: bool = False, options: Sequence[inspect.Parameter] = ()
) -> Callable[[Command], Command]:
    """Register a function whose parameters are a `Store`, perhaps `out: Output`, and its own.

    The first two become the store argument and the common options. `options` arrive as `**options`.
    """

    def register(function: Command) -> Command:
        parameters = dict(inspect.signature(function).parameters)
        parameters.pop("options", None)
        parameters |= {each.name: each for each in options}
        prints = parameters.pop("out", None) is not None
        parameters["store"] = parameters["store"].replace(annotation=_STORE)
        for name, (kind, default) in ({**_FORMS, **_LIMITS} if prints else _LIMITS).items():
            parameters[name] = inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
            )

        @wraps(function)
        def run(store: str, **given: Any) -> None:
            with reported():
                limits = {name: given.pop(name) for name in _LIMITS}
                if limits["threads"]:
                    # BLAS starts its threads when numpy is imported, which is later.
                    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
                        os.environ[variable] = str(limits["threads"])
                if prints:
                    given["out"] = Output.chosen(given.pop("as_json"), given.pop("as_csv"))
                opened = Store(store, progress=Bars(), missing_ok=True, **limits)
                if not creates:  # its format is checked when it is first used
                    opened.database.require_file()
                function(opened, **given)

        run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        run.__annotations__ = {name: each.annotation for name, each in parameters.items()}
        name = function.__name__.replace("_", "-")
        app.command(name, cls=StrictCommand, epilog=example_text(example))(run)
        return function

    return register


def example_text(example: str) -> str:
    return f"\b\nExample:\n  embedstore {example}"


@contextmanager
def reported() -> Iterator[None]:
    """Turn failures into a message and an exit code: 2 for wrong usage, otherwise 1."""
    try:
        yield
    except KeyboardInterrupt:
        notice("Interrupted. A change that was under way is either complete or absent.")
        raise typer.Exit(130) from None
    except BrokenPipeError:
        raise
    except (EmbedstoreError, OSError, UnicodeError) as error:
        notice(f"Error: {error}")
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
    except MemoryError:
        notice("Error: out of memory. Give a --memory-limit that this machine can meet.")
        raise typer.Exit(1) from None
