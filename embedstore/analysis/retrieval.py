"""Score a store's search on queries with judged documents, in BEIR's layout."""

import json
import math
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from embedstore.analysis.wordtests import PathLike, Score
from embedstore.errors import InputError
from embedstore.numeric import arrays
from embedstore.storage import documents
from embedstore.store import Store
from embedstore.text.decoding import read_text

Judgements = dict[str, dict[str, float]]
"""By query and document."""

_DEPTH = 100


def score_search(store: Store, folder: PathLike, name: str) -> list[Score]:
    """A query is covered if the store has one of its relevant documents. Only those count."""
    queries, judgements = read_queries(Path(folder)), read_judgements(Path(folder))
    relevant = {
        query: {document for document, gain in gains.items() if gain > 0}
        for query, gains in judgements.items()
    }
    judged = [query for query in queries if relevant.get(query)]
    if not judged:
        raise InputError(f"No query in {folder} has a document that is judged relevant.")
    with store.database.read() as connection:
        wanted = {document for query in judged for document in relevant[query]}
        selection, missing = documents.select_ids(connection, arrays.strings(wanted))
        pieces = dict(connection.execute(f"SELECT id, record FROM {selection.table}").fetchall())
    covered = [query for query in judged if relevant[query].difference(missing)]
    if not covered:
        corpus = next(Path(folder).glob("corpus.jsonl*"), Path(folder) / "corpus.jsonl")
        raise InputError(
            f"The store has none of the documents that {folder} judges, such as {missing[0]!r}. "
            f"Run: embedstore add {shlex.quote(store.database.name)} {shlex.quote(str(corpus))} "
            "--id _id --text title --text text"
        )
    gains, recalls = [], []
    found = store.search_many([queries[query] for query in covered], _DEPTH, vectors=name)
    for query, hits in zip(covered, found, strict=True):
        # A split record is found by its first piece.
        named = (hit.id if hit.id in wanted else pieces.get(hit.id) or hit.id for hit in hits)
        ranked = list(dict.fromkeys(named))
        gains.append(ndcg(ranked, judgements[query]))
        recalls.append(len(relevant[query].intersection(ranked)) / len(relevant[query]))
    return [
        Score(Path(folder).resolve().name, "all", measure, fmean(values), len(covered), len(judged))
        for measure, values in (("ndcg@10", gains), (f"recall@{_DEPTH}", recalls))
    ]


def ndcg(ranked: Sequence[str], gains: Mapping[str, float]) -> float:
    """Over the first ten, with linear gain, as trec_eval has it."""

    def discounted(values: Sequence[float]) -> float:
        return sum(max(gain, 0) / math.log2(at + 2) for at, gain in enumerate(values[:10]))

    best = discounted(sorted(gains.values(), reverse=True))
    return discounted([gains.get(document, 0) for document in ranked]) / best


def read_queries(folder: Path) -> dict[str, str]:
    path, queries = _find(folder, "queries.jsonl"), {}
    for number, line in _lines(path):
        try:
            row = json.loads(line)
            queries[str(row["_id"])] = str(row["text"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}, line {number}: expected JSON with _id and text.") from error
    return queries


def read_judgements(folder: Path) -> Judgements:
    path = _find(folder, "qrels.tsv", "qrels/test.tsv")
    judgements: Judgements = {}
    for at, (number, line) in enumerate(_lines(path)):
        cells = [cell.strip().strip('"') for cell in line.rstrip().split("\t")]
        try:
            query, document, score = cells
            gain = float(score.replace(",", "."))
        except ValueError as error:
            if at == 0 and len(cells) == 3:  # the header
                continue
            raise InputError(
                f"{path}, line {number}: expected a query's id, a document's id and a score, "
                "with tabs between."
            ) from error
        judgements.setdefault(query, {})[document] = gain if math.isfinite(gain) else 0
    return judgements


def _find(folder: Path, *names: str) -> Path:
    for name in names:
        for path in (folder / name, folder / f"{name}.gz"):
            if path.is_file():
                return path
    raise InputError(f"{folder} must be a folder that has {' or '.join(names)}.")


def _lines(path: Path) -> list[tuple[int, str]]:
    return [each for each in enumerate(read_text(path).split("\n"), 1) if each[1].strip()]
