"""Rules of the layout that import-linter cannot see."""

import re
import subprocess
import sys
from pathlib import Path

import embedstore

ROOT = Path(__file__).parent.parent
OWNERS = {
    "documents": "(recent_)?documents",
    "counts": "(recent_)?(words|pairs)",
    "postings": "(recent_)?postings",
    "metadata": "metadata_kinds",
    "vector": r"vector_\w+",
}


def sources(folder, pattern):
    return {
        path.relative_to(ROOT / folder): path.read_text() for path in (ROOT / folder).rglob(pattern)
    }


def test_only_storage_and_sql_know_the_private_tables():
    knowing = [path for path, text in sources("embedstore", "*.py").items() if "_store." in text]
    assert {path.parts[0] for path in knowing} == {"storage"}


def test_each_table_is_written_by_its_owner_alone():
    files = sources("embedstore", "*.py") | sources("sql", "*.sql")
    for owner, tables in OWNERS.items():
        writes = re.compile(rf"(INTO|UPDATE|DELETE FROM|TABLE) _store\.{tables}\b")
        writers = {path.parts[:2] for path, text in files.items() if writes.search(text)}
        allowed = (owner, "schema", "migrations")
        assert writers
        assert all(folder == "storage" and name.startswith(allowed) for folder, name in writers)


def test_no_temporary_table_has_a_fixed_name_across_files():
    creating = [path for path, text in sources("sql", "*.sql").items() if "TEMP TABLE" in text]
    assert creating == [Path("storage/vector_sets/erase_words.sql")]  # which alone reads it


def test_public_names_are_imported_on_first_use():
    for module, names in embedstore.HOMES.items():
        for name in names.split():
            assert getattr(embedstore, name).__module__ == f"embedstore.{module}"
    script = "import sys; from embedstore import UsageError; assert 'duckdb' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
