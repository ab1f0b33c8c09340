from itertools import combinations
from pathlib import Path

import pytest
from matplotlib.text import Text
from support import cli, run, small_disk

from embedstore import plots, word_drift

STARTS = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


@pytest.mark.parametrize(
    ("arguments", "extension"),
    [
        ("neighbors moon", "png"),
        ("pairs moon star soup bread", "svg"),
        ("counts moon star soup", "pdf"),
        ("pmi moon star", "png"),
        ("factors moon soup", "png"),
        ("spectrum", "png"),
        ("drift bank --by topic", "png"),
        ("f1 --by topic", "svg"),
    ],
)
def test_every_picture_is_written(topics, arguments, extension):
    cli("plot", topics.path, *arguments.split(), "-o", f"out.{extension}")
    assert Path(f"out.{extension}").read_bytes().startswith(STARTS[extension])


def test_a_full_disk_is_blamed_on_the_picture(topics):
    arguments = "plot", topics.path, "spectrum", "-o", "out.png"
    errors = run(*arguments, code=1, preexec_fn=small_disk(1000)).stderr
    assert "Error: Cannot write out.png: File too large." in errors
    assert not list(Path().glob("*out.png*"))


def test_labels_do_not_overlap_even_in_tight_clusters(topics):
    figure = plots.neighbors(topics.vectors(), "moon", 40)
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts]
    assert len(boxes) == 41
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_heat_map_shows_the_stores_values(topics):
    cells = plots.heatmap(topics, ["moon", "star", "soup"]).axes[0].images[0].get_array()
    assert [(cells[0, 1],)] == topics.sql(
        "SELECT pmi FROM pmi WHERE word = 'moon' AND context = 'star'"
    )
    assert cells.mask[0, 2]


def test_a_line_shows_the_tables_numbers_under_a_title_in_words(topics):
    rows = word_drift(topics, "bank", "year // 25 * 25")
    [axes] = plots.rate(topics, "bank", "year // 25 * 25").axes
    assert list(axes.lines[0].get_ydata()) == [row.per_million for row in rows]
    assert axes.get_title("left") == "Frequency of “bank”, by year"
    assert axes.get_xticklabels()[0].get_text() == "1900–1924"
    for kind in (["movement"], ["axis", "--toward", "fish", "boat", "--away", "loan"]):
        by = "--by", "topic", "--by", "year", "--step", 50
        cli("plot", topics.path, kind[0], "bank", *kind[1:], *by, "-o", f"{kind[0]}.svg")
        assert "by year and topic" in Path(f"{kind[0]}.svg").read_text()


def test_a_gap_in_time_keeps_its_width(topics):
    [axes] = plots.rate(topics, "bank", "year", where="year IN (1900, 1901, 1902, 1990)").axes
    assert list(axes.lines[0].get_xdata()) == [0, 1, 2, 90]
