"""Run several tests on several sets of vectors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from embedstore.analysis import wordtests
from embedstore.analysis.wordtests import PathLike, Score
from embedstore.errors import UsageError
from embedstore.storage.vector_sets import set_name
from embedstore.store import Store
from embedstore.table import Table, Tabular


class Evaluation(Tabular, dict[str, Table[Score]]):
    """As one table it has all scores, with their set's name as `vectors`."""

    def table(self) -> Table[Any]:
        rows = [(name, *row) for name, scores in self.items() for row in scores.values()]
        return Table.from_tuples(("vectors", *Table.of(Score, []).columns), rows)


def evaluate(
    store: Store,
    *,
    pairs: Sequence[PathLike] = (),
    analogies: Sequence[PathLike] = (),
    classify: Sequence[str] = (),
    conll: Sequence[PathLike] = (),
    retrieval: Sequence[PathLike] = (),
    vectors: Sequence[str | None] = (None,),
    rule: str = "add",
    analogy_words: int = wordtests.ANALOGY_WORDS,
) -> Evaluation:
    """Each set's scores, by its name."""
    if not (pairs or analogies or classify or conll or retrieval):
        raise UsageError("Name a test: --pairs, --analogies, --classify, --conll or --retrieval.")
    if not analogies and (rule, analogy_words) != ("add", wordtests.ANALOGY_WORDS):
        raise UsageError("rule and analogy_words have no effect without analogies.")
    file_names = [Path(path).name for path in (*pairs, *analogies, *conll, *retrieval)]

    def named(path: PathLike, scores: list[Score]) -> list[Score]:
        shared = file_names.count(Path(path).name) > 1
        return [replace(score, test=str(path)) if shared else score for score in scores]

    results = Evaluation()
    for name in map(set_name, vectors):
        with store.database.progress.task(f"Evaluating {name}"), store.database.resources.blas():
            scores = [
                s
                for path in pairs
                for s in named(path, [wordtests.word_pairs(store.vectors(name), path)])
            ]
            for path in analogies:
                scores += named(
                    path, wordtests.analogies(store.vectors(name), path, rule, analogy_words)
                )
            for label in classify:
                from embedstore.analysis import classification

                scores += classification.classify(store, label, name)
            for path in conll:
                from embedstore.analysis.tagging import tag_entities

                scores += named(path, tag_entities(store.vectors(name), path))
            for path in retrieval:
                from embedstore.analysis.retrieval import score_search

                scores += named(path, score_search(store, path, name))
        results[name] = Table.of(Score, scores)
    return results
