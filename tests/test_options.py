"""Every option is honoured or refused, and the command line behaves as other programs expect."""

import io
import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import duckdb
import psutil
import pytest
from support import COMMAND, cli, cli_json, default_signals, plant_metadata, wait_until
from typer.main import get_command

from embedstore.cli.commands import app
from embedstore.cli.output import Output
from embedstore.numeric.resources import Resources


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("add a.txt --vectors small", "--vectors"),
        ("status -k 10", "-k"),
        ("similarity moon star --texts --infer", "--infer"),
        ("neighbors --vector 1,2 --infer", "--infer"),
        ("drift --by topic --reference food", "--reference"),
        ("add a.csv --text item --group basket --html", "--html"),
        ("senses bank --step 5", "--step"),
        ("axis --toward moon --where true", "--where"),
        ("axis moon --versus tax --toward star -k 3", "-k"),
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
        ("drift bank --by year --step 5 --step 10", "--step is given 2 times"),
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


@contextmanager
def running(*arguments, preexec_fn=default_signals):
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True, preexec_fn=preexec_fn
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def assert_interrupted(process, code):
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == code, errors
    assert "Interrupted" in errors and "Traceback" not in errors


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129)])
@pytest.mark.parametrize("name", ["snapshot", "export"])
def test_a_signal_leaves_no_scratch_folder(topics, name, number, code):
    # A held file keeps the command waiting with its scratch folder made, however slow the test is.
    held = topics.path if name == "snapshot" else "out.duckdb"
    with duckdb.connect(held), running(name, topics.path, "out.duckdb", "--wait", 600) as process:
        wait_until(lambda: any(Path().glob(".out.duckdb.work-*/*/")))
        process.send_signal(number)
        process.send_signal(number)  # as `timeout` does
        assert_interrupted(process, code)
    assert not list(Path().glob(".out.duckdb.work-*"))


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_stops_a_query_and_undoes_its_change(topics, number, code):
    query = (
        "CREATE TABLE mine AS SELECT 1; COPY (SELECT 1) TO 'begun.csv'; "
        "SELECT sum(hash(range)) FROM range(10_000_000_000_000)"
    )
    with running("sql", topics.path, query, "--write", "--allow-files", "--threads", 8) as process:
        wait_until(Path("begun.csv").exists)
        times = psutil.Process(process.pid).cpu_times
        before = times().user
        wait_until(lambda: times().user > before + 0.2)
        process.send_signal(number)
        assert_interrupted(process, code)
    assert topics.sql("FROM duckdb_tables() WHERE table_name = 'mine'") == []


def test_nohup_is_respected(topics):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    arguments = "snapshot", topics.path, "out.duckdb", "--wait", 600
    with duckdb.connect(topics.path) as holder, running(*arguments, preexec_fn=nohup) as process:
        wait_until(lambda: any(Path().glob(".out.duckdb.work-*")))
        process.send_signal(signal.SIGHUP)
        holder.close()
        assert process.wait(120) == 0
    assert Path("out.duckdb").exists()


def test_the_library_installs_no_handlers(topics):
    cli("snapshot", topics.path, "out.duckdb")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


PRINTED = {"json": '[{"a": "é😀\\nb"}]\n', "csv": 'a\r\n"é😀\nb"\r\n'}


@pytest.mark.parametrize("form", PRINTED)
def test_output_for_programs_is_utf8_under_a_code_page(topics, form):
    arguments = [*COMMAND, "sql", topics.path, "SELECT ? AS a", "-p", "é😀\nb", f"--{form}"]
    printed = subprocess.check_output(arguments, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert printed == PRINTED[form].encode()


@pytest.mark.parametrize("form", PRINTED)
def test_output_for_programs_keeps_its_line_endings(monkeypatch, form):
    as_on_windows = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n", write_through=True)
    monkeypatch.setattr(sys, "stdout", as_on_windows)
    Output(form).rows(["a"], [["é😀\nb"]])
    assert as_on_windows.buffer.getvalue() == PRINTED[form].encode()


@pytest.mark.parametrize("depth", [500, 800])
def test_search_prints_deeply_nested_metadata(topics, depth):
    topics.add(["bank bread"], ids=["deep"])
    nested = '{"a": ' * depth + "[1.5]" + "}" * depth
    plant_metadata(topics, "deep", nested)
    search = "search", topics.path, "bank bread", "-k", 1
    assert cli_json(*search)[0]["metadata"] == json.loads(nested)
    assert nested.replace('"', '""') in cli(*search, "--csv").stdout
    assert "deep" in cli(*search).stdout


def test_records_within_records_print_as_json(topics):
    [status] = cli_json("status", topics.path)
    assert status["sets"][0]["settings"]["dim"] == 16
    assert (
        json.dumps(status["settings"]).replace('"', '""')
        in cli("status", topics.path, "--csv").stdout
    )
