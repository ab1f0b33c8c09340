"""A kill on either side of a commit or a rename leaves the change whole or absent."""

import sys

import pytest

if sys.platform != "linux":
    pytest.skip("only Linux stops a process at each write", allow_module_level=True)

from benchmarks.kills import kill_while_writing

# Each kill also asserts that nothing is half applied, that check passes and that a retry works.


def test_kills_around_a_commit(tmp_path):
    outcomes = kill_while_writing(tmp_path, kills=5, seed=0, commands=["replace"])
    assert outcomes["replace", "log appears", "absent"] == 1
    assert outcomes["replace", "file written", "complete"] == 1
    assert outcomes["replace", "log goes", "complete"] == 1


def test_kills_around_a_rename(tmp_path):
    outcomes = kill_while_writing(tmp_path, kills=3, seed=0, commands=["snapshot"])
    assert outcomes == {
        ("snapshot", "copy written", "absent"): 1,
        ("snapshot", "copy finished", "absent"): 1,
        ("snapshot", "renamed", "complete"): 1,
    }
