"""Conditions over metadata select what a person would, or are refused with the cause."""

from pathlib import Path

import pytest
from support import cli

from embedstore import Store
from embedstore.errors import QueryError


def chosen(values, where):
    """The places of the values of the key `x` that a condition selects."""
    store = Store("s.duckdb", missing_ok=True)
    store.add(["text"] * len(values), range(len(values)), [{"x": value} for value in values])
    return [int(name) for name in store.remove(where=where, dry_run=True).examples]


BEFORE_APRIL = "x < '2024-04-01'"


@pytest.mark.parametrize(
    ("values", "where", "expected"),
    [
        (["05/03/2024", "17/04/2025", "28/11/2019"], "x < '2020-01-01'", [2]),
        (["05/03/2024", "17/04/2025", ""], BEFORE_APRIL, [0]),
        (["05/03/2024", "4/17/2025", "1/2/24"], BEFORE_APRIL, [2]),
        (["5.3.2024 14:30", "17.04.2025"], "x = '2024-03-05 14:30'", [0]),
        (["3/17/24 2:05 PM", "3/17/24 11:05 AM"], "hour(x) > 12", [0]),
        (["5 March 2024", "Apr 2nd, 2024", "01-Feb-24", "2024/3/9"], BEFORE_APRIL, [0, 2, 3]),
        (["Tue, 05 Mar 2024 10:00:00 -0500", "2024-05-05T10:00:00Z"], BEFORE_APRIL, [0]),
        (["2024-05-03", "13/03/2024"], "month(x) = 3", [1]),
        (["05/03/2024", "17/04/2025"], "x = '05/03/2024'", [0]),
        (["05/03/2024", "17/04/2025"], "strptime(x, '%d/%m/%Y') > '2025-01-01'", [1]),
        (["05/03/2024", "06/04/2025"], "x LIKE '%2025' OR x = '05/03/2024'", [0, 1]),
        (["2024-01-31 10:30:00 PM", "2024-01-31 09:30:00 AM"], "x < '2024-01-31 12:00'", [1]),
        (["9.5", "10.50", "100"], "x > 10", [1, 2]),
        (["2024-03", "2024-11"], "x >= '2024-04'", [1]),
        (["1.1", "1.10", "1.2"], "x = '1.1'", [0]),
        (["1.1", "1.10", "1.2"], "x NOT IN ('1.10', '1.2')", [0]),
        (["1.10", "1.11"], "x = '1.10'", [0]),
        (["1", "1.0"], "x = '1'", [0]),
        (["1000", "1e3"], "x = '1000'", [0]),
        (["1000", "7"], "x IN ('1e3', '007')", []),
        (["12345678901234567", "12345678901234568", "1.5"], "x = '12345678901234567'", [0]),
        (["1" * 30, "1" * 29 + "2"], f"x = {'1' * 30}", [0]),
        (["9.50", "10.25", "100", "NaN"], "x > 10", [1, 2]),
        (["9.5", "10.25", "1e-05", "3.0"], "x BETWEEN 1 AND 10", [0, 3]),
        ([9.5, 10, None], "x < '10'", [0]),
        (["02134", "90210"], "x = 90210 OR x < '01000'", [1]),
        (["1", "2", "n/a"], "x = 1", [0]),
        (["True", "false"], "x", [0]),
        ([["a", "b"], []], "'a' IN x", [0]),
        (["1984", "Emma", "Ulysses"], "x > 'M'", [2]),
        ([1, 2], "x IN (SELECT x FROM (VALUES (2)) t(x)) AND meta.x = 2 AND id = 1", [1]),
        (["2001-01-01", "2999-01-01"], "x < current_date -- old", [0]),
    ],
    ids=str,
)
def test_a_condition_selects_the_right_documents(values, where, expected):
    assert chosen(values, where) == expected


@pytest.mark.parametrize(
    ("values", "where", "cause"),
    [
        (["05/03/2024", "06/04/2025"], BEFORE_APRIL, "day or the month"),
        (["05/03/2024", "06/04/2025"], "x <> '2024-03-05'", "day or the month"),
        (["05/03/2024", "06/04/2025"], "x > DATE '2024-01-01'", "day or the month"),
        (["05/03/2024", "06/04/2025"], "year(x) = 2024", "day or the month"),
        (["13/03/2024", "03/13/2024"], BEFORE_APRIL, "day first, and some the month"),
        (["24/03/05", "25/04/17"], BEFORE_APRIL, "day or the year"),
        (["2024-03-05", "unknown"], "x > '2024-04-01'", "only some of its values are dates"),
        (["5. März 2024"], BEFORE_APRIL, "cannot be put in order"),
        (["2024-03-05"], "x > '01-02-20'", "like '2024-01-31'"),
        (["1.1", "1.10"], "x < 1.2", "versions"),
        (["1.1", "1.10"], "x = 1.1", "could also mean the x '1.10'"),
        (["1000", "1e3"], "x = 1000", "could also mean the x '1e3'"),
        (["2020.0", "2021.0"], "x <> '2020'", "leave out the quotes"),
        (["05.03.24", "28.11.19"], "x > '01.01.21'", "compared as text"),
        (["Jan 2024", "Dec 2025"], "x < 'Jan 2021'", "compared as text"),
        (["05/03/2024", "01/04/2025"], "coalesce(x, '') < '2020-01-01'", "day or the month"),
        (["05/03/2024"], "EXISTS (SELECT 1 WHERE x < '2020-01-01')", "day or the month"),
        (["17/03/2024"], "trim(x) < '2020-01-01'", "compared as text"),
        (["1", "3"], "x > '2.5'", "leave out the quotes"),
        (["1", "3"], "x <> '3.0'", "leave out the quotes"),
        (["1.9", "1.11"], "x >= '1.10'", "version"),
        (["9", "10", "n/a"], "x < '9'", "cannot be put in order"),
        ([1], "user <> 'admin'", 'no.* key "user"'),
        ([1], "label IS NULL", "label"),
        ([1], "length(text) > $5", "no parameters"),
    ],
    ids=str,
)
def test_a_doubtful_condition_is_refused(values, where, cause):
    with pytest.raises(QueryError, match=f"(?i){cause}"):
        chosen(values, where)


def test_types_follow_the_documents_as_they_come_and_go():
    def march():
        return store.remove(where="month(day) = 3", dry_run=True).examples

    store = Store.create("s.duckdb")
    store.add(["a", "b"], ids=[1, 2], metadata=[{"day": "05/03/2024"}, {"day": "17/04/2024"}])
    assert march() == ("1",)
    store.add(["b"], ids=[2], metadata=[{"day": "03/17/2024"}])
    assert march() == ("2",)
    store.remove([2])
    with pytest.raises(QueryError, match="day or the month"):
        march()
    assert store.check().ok
    store.sql("DELETE FROM _store.metadata_kinds", write=True)
    assert "'day'" in store.check().differences[0]
    store.rebuild()
    assert store.check().ok


def test_a_key_named_like_a_documents_own_column():
    Path("a.csv").write_text("id,user,text\n007,ann,a\n7,bob,b\n")
    cli("add", "s.duckdb", "a.csv")
    assert "meta.id" in cli("remove", "s.duckdb", "--where", "id = '7'", code=1).stderr
    cli("remove", "s.duckdb", "--where", "meta.id = '7' AND user <> 'admin'")
    assert Store("s.duckdb").sql("SELECT text FROM documents") == [("a",)]
