import shutil

import pytest
from support import topic_corpus

from embedstore import Store


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def topics_file(tmp_path_factory):
    """A refreshed store of planted topics. Tests must not change it."""
    path = tmp_path_factory.mktemp("topics") / "topics.duckdb"
    store = Store.create(path)
    store.add(topic_corpus(), id="id")
    store.refresh(dim=16, subwords=0)
    return path


@pytest.fixture
def topics(topics_file, tmp_path):
    """A copy of that store, as topics.duckdb in the current folder."""
    return Store(shutil.copy(topics_file, tmp_path / "topics.duckdb"))
