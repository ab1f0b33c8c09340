"""Every kind of input becomes `Records`, and one function turns those into batches of rows."""

from embedstore.ingest.readers.documents import batches
from embedstore.ingest.readers.paths import read_paths
from embedstore.ingest.readers.python import read_python
from embedstore.ingest.readers.queries import read_sql

__all__ = ["batches", "read_paths", "read_python", "read_sql"]
