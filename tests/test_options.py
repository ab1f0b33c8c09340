"""Every option is honoured or refused, and the command line behaves as other programs expect."""

import shlex
from pathlib import Path

import pytest
from support import cli, cli_json
from typer.main import get_command

from embedstore.cli.commands import app
from embedstore.resources import Resources


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("add a.txt --vectors small", "--vectors"),
        ("status -k 10", "-k"),
        ("similarity moon star --texts --infer", "--infer"),
        ("neighbors --vector 1,2 --infer", "--infer"),
        ("drift bank --by topic --shuffles 20", "--shuffles"),
        ("drift bank --by topic --min-count 5", "--min-count"),
        ("drift bank --by topic --within year", "--within"),
        ("senses bank --atoms 50", "--atoms"),
        ("evaluate --classify topic --rule mul", "--rule"),
        ("evaluate --classify topic --analogy-words 9", "--analogy-words"),
        ("phrases --accept 'moon star' --threshold 0.1", "--threshold"),
        ("phrases --accept-file a.txt --min-count 2", "--min-count"),
        ("phrases --clear -k 2", "-k"),
        ("plot pairs moon star -o p.png -k 3", "-k"),
        ("plot pmi moon star -o p.png --vectors default", "--vectors"),
        ("plot counts moon star -o p.png --vectors default", "--vectors"),
        ("plot spectrum -o p.png --where true", "--where"),
        ("export v.bin --schema embedstore", "--schema"),
        ("export v.txt --format synonyms --schema s", "--schema"),
        ("export v.txt --review --schema s", "--schema"),
        ("export v.parquet -k 10", "-k"),
        ("export v.duckdb --min-similarity 0.1", "--min-similarity"),
        ("export v.bin --review", "--review"),
        ("export v.txt --format glove --review", "--review"),
    ],
)
def test_an_option_without_effect_is_refused(topics, line, option):
    Path("a.txt").write_text("moon star")
    name, *rest = shlex.split(line)
    before = topics.path.read_bytes()
    assert f"{option} has no effect" in cli(name, topics.path, *rest, code=2).stderr
    assert topics.path.read_bytes() == before
    assert not [*Path().glob("v.*"), *Path().glob("p.*")]


@pytest.mark.parametrize("line", ["spectrum moon", "f1 moon --by topic"])
def test_a_plot_of_the_whole_set_refuses_words(topics, line):
    assert "no WORD" in cli("plot", topics.path, *line.split(), "-o", "p.png", code=2).stderr


@pytest.mark.parametrize(
    "line",
    [
        "neighbors moon --where ''",
        "neighbors moon --among ''",
        "neighbors moon --each ''",
        "neighbors moon --vector ''",
        "phrases --accept-file ''",
        "export s.txt --format synonyms --reject ''",
        "export s.txt --format ''",
        "drift --by topic --within ''",
    ],
)
def test_an_empty_value_is_not_taken_for_no_value(topics, line):
    name, *rest = shlex.split(line)
    assert cli(name, topics.path, *rest, code=(1, 2)).stderr.startswith("Error: ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("drift bank --by topic --by year", "--by is given 2 times"),
        ("remove --where year=1900 --where=true", "--where is given 2 times"),
        ("senses bank -k 2 --count 3", "-k / --count is given 2 times"),
        ("rebuild --keep-case --lower-case", "--keep-case / --lower-case is given 2 times"),
        ("status --threads 1 --threads 2", "--threads is given 2 times"),
        ("sql 'SELECT $a' -p a=1 -p a=2", "$a twice"),
    ],
)
def test_a_second_value_is_refused(topics, line, message):
    name, *rest = shlex.split(line)
    assert message in cli(name, topics.path, *rest, code=2).stderr
    assert topics.status().documents == 400


def test_every_command_with_options_refuses_repeats():
    for name, command in get_command(app).commands.items():
        if any(each.param_type_name == "option" for each in command.params):
            assert type(command).__name__ == "StrictCommand", name


def test_lists_still_repeat_and_values_are_not_taken_for_options(topics):
    query = "SELECT ? AS a, ? AS b"
    assert cli_json("sql", topics.path, query, "-p", "--json", "-p", "x") == [
        {"a": "--json", "b": "x"}
    ]


def test_status_shows_the_set_that_is_named(topics):
    topics.refresh(vectors="small", dim=2)
    [status] = cli_json("status", topics.path, "--vectors", "Small")
    assert [(each["name"], each["dim"]) for each in status["sets"]] == [("small", 2)]
    assert "default" not in cli("status", topics.path, "--vectors", "small").stdout
    assert "default, small" in cli("status", topics.path, "--vectors", "big", code=1).stderr


def test_a_dry_run_says_that_it_would_refresh(topics):
    Path("a.txt").write_text("moon star")
    shown = cli("add", topics.path, "a.txt", "--refresh", "--vectors", "small", "--dry-run")
    assert "Would then refresh the vectors small." in shown.stderr
    assert [each.name for each in topics.status().sets] == ["default"]


@pytest.mark.parametrize(
    "line",
    [
        "init new.duckdb",
        "export topics.duckdb v.duckdb --limit 20",
        "export topics.duckdb v.txt --review --spaces _",
    ],
)
def test_limits_reach_the_work(topics, monkeypatch, line):
    made, make = [], Resources.of

    def recording(*limits):
        made.append(make(*limits))
        return made[-1]

    monkeypatch.setattr(Resources, "of", recording)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # the command sets them
        monkeypatch.setenv(variable, "7")
    cli(*line.split(), "--threads", 7, "--memory-limit", "1500MB")
    assert set(made) == {Resources(7, 1_500_000_000)}
