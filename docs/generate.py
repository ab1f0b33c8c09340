"""Write the command and Python references from the code: make docs"""

import inspect
import re
from annotationlib import Format
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path

from typer.main import get_command

from embedstore import HOMES
from embedstore.cli.commands import app

FOLDER = Path(__file__).parent

_COMMON = ("as_json", "as_csv", "wait", "threads", "memory_limit")
_INTERNAL = ("of", "from_tuples", "table")
_PUBLIC = {
    **HOMES,
    "sklearn": "EmbedstoreVectorizer",
    "export": "export",
    "web": "read_only_app",
    "plots": "neighbors pairs heatmap spectrum trajectory movement rate axis learning_curves save",
}
_CLI_START = """# Commands

`embedstore COMMAND STORE ...`, or `python cli.py ...` in a checkout. Results go to standard output,
and progress and notices to standard error. The exit code is 1 for a failure, 2 for wrong usage, and
128 plus its number after a signal: 130 for Ctrl-C. An option that would have no effect is refused,
as is a second use of one that cannot repeat. `embedstore --install-completion` sets up shell
completion.

Every command on a store takes `--wait SECONDS`, `--threads N` and `--memory-limit SIZE`
([operations](operations.md)). Those that print results take `--json` (an array of objects) and
`--csv`, both in UTF-8. In CSV, text that a spreadsheet would run as a formula gets a leading
apostrophe.
"""
_PYTHON_START = """# Python

```python
from embedstore import Store

store = Store.create("pets.duckdb", window=5)  # Store("pets.duckdb") opens it again
store.add(["The cat sat.", "The dog sat.", "The dog ran."], ids=["a", "b", "c"])
store.remove(["c"])
store.refresh(dim=3, min_count=1)
assert store.neighbors("dog", k=1)[0][0] == "cat"
assert store.embed(["a cat"]).shape == (1, len(store["dog"]))
rows = store.sql("FROM pmi WHERE word = ?", ["dog"])
```

`**settings` and `**options` are the [commands'](cli.md) options with underscores: those of `init`
for `create` and `rebuild`, of `add` for the three ways to add, and of `refresh`. Methods that use
vectors take `vectors="NAME"` for a named set. Every error is an `EmbedstoreError`; an unknown word
raises `UnknownWordError`, which is also a `KeyError`. The library prints nothing: to see progress,
pass a subclass of `Progress`.

Errors, result types and the functions of `embedstore.analysis` can all be imported from
`embedstore` itself. A result that is a table is a list of rows with named `columns`. It has
`.to_arrow()`, `.to_pandas()` and `.to_polars()`, in which dicts are JSON text, and a notebook shows
it as a table. So does a result that holds several lists, such as that of `evaluate`.
"""


def cli_page():
    lines = [_CLI_START]
    for name, command in get_command(app).commands.items():
        summary, _, details = inspect.cleandoc(command.help).partition("\n\n\b\n")
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        usage = " ".join(["embedstore", name, *(p.metavar or p.name.upper() for p in arguments)])
        lines += [f"## {name}", "", f"`{usage}`", "", summary, ""]
        lines += [
            "```text",
            *([details, ""] if details else []),
            command.epilog.split("\n")[-1].strip(),
            "```",
            "",
        ]
        options = [p for p in command.params if p not in arguments and p.name not in _COMMON]
        lines += ["| Option | Meaning |", "|---|---|"] * bool(options)
        for option in options:
            value = "" if option.is_flag else f" {option.metavar or 'VALUE'}"
            default = "" if option.default in (None, False) else f" Default: {option.default}."
            spelled = " / ".join(option.opts + option.secondary_opts) + value
            lines.append(
                "| "
                + " | ".join(
                    cell.replace("|", "\\|") for cell in (f"`{spelled}`", option.help + default)
                )
                + " |"
            )
        lines += [""] * bool(options)
    return "\n".join(lines)


def python_page():
    sections, results = {}, []
    for module, names in _PUBLIC.items():
        is_shown = module.startswith(("analysis", "export", "sklearn", "plots"))
        home = re.sub(r"export\..*", "export", f"embedstore.{module}") if is_shown else "embedstore"
        entries = sections.setdefault(home, [])
        for name in names.split():
            thing = getattr(import_module(f"embedstore.{module}"), name)
            if is_dataclass(thing) or hasattr(thing, "_fields"):
                columns = getattr(thing, "_fields", None) or [each.name for each in fields(thing)]
                results.append(f"| `{name}` | {', '.join(f'`{each}`' for each in columns)} |")
                continue
            entries += _entry(name, thing)
            for member in vars(thing) if inspect.isclass(thing) else ():
                if not member.startswith("_") and member not in _INTERNAL:
                    entries += _entry(f"{name}.{member}", getattr(thing, member))
    lines = [_PYTHON_START]
    for home, entries in sections.items():
        lines += [f"## {home}", "", *entries] if entries else []
    return "\n".join([*lines, "## Results", "", "| Type | Fields |", "|---|---|", *results, ""])


def _entry(name, thing):
    call = ""
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, dict)):
        parameters = inspect.signature(thing, annotation_format=Format.STRING).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        call = str(inspect.Signature(bare))
    text = re.sub(r"\s+", " ", thing.__doc__ or "").strip()
    return [f"`{name}{call}`" + (f"  \n{text}" if text else ""), ""]


PAGES = {"cli.md": cli_page, "python.md": python_page}

if __name__ == "__main__":
    for file_name, page in PAGES.items():
        (FOLDER / file_name).write_text(page())
