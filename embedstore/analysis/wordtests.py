"""Score vectors on word pairs and analogies, as gensim's evaluators do."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from embedstore.errors import InputError
from embedstore.numeric import arrays
from embedstore.numeric.resources import slices
from embedstore.numeric.top_k import cos_mul, nearest_many, top_k
from embedstore.query.vectors import Vectors
from embedstore.settings.base import check_choice, check_range
from embedstore.text.decoding import read_text
from embedstore.text.tokenizer import Tokenizer

PathLike = str | os.PathLike[str]

ANALOGY_WORDS = 30_000
"""The candidates for an answer. More cover more questions, but are slower and harder."""
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Score:
    test: str
    section: str
    measure: str
    value: float | None
    """None if too little of the test is covered."""
    covered: int
    total: int


def word_pairs(vectors: Vectors, path: PathLike) -> Score:
    """Spearman's correlation of cosines with a file's scores. Unknown pairs are left out."""
    from scipy.stats import spearmanr

    pairs = read_pairs(path)
    rows = _rows(vectors, [word for pair in pairs for word in pair[:2]], len(vectors)).reshape(
        -1, 2
    )
    known = (rows >= 0).all(axis=1)
    cosines = np.einsum("ij,ij->i", vectors.units[rows[known, 0]], vectors.units[rows[known, 1]])
    given = np.array([pair[2] for pair in pairs])[known]
    varied = len(set(given)) > 1 and len(set(cosines)) > 1
    value = float(spearmanr(cosines, given).statistic) if varied else None
    return Score(Path(path).name, "all", "spearman", value, int(known.sum()), len(pairs))


def analogies(
    vectors: Vectors, path: PathLike, rule: str = "add", words: int = ANALOGY_WORDS
) -> list[Score]:
    """Accuracy over the most frequent `words`: for all questions, and then by section.

    If some sections' names start with `gram`, they also count as syntactic, the rest as semantic.
    """
    check_choice("rule", rule, ("add", "mul"))
    check_range("words", words, 4)
    sections, questions = _read_analogies(path)
    rows = _rows(vectors, [word for each in questions for word in each], words).reshape(-1, 4)
    known = (rows >= 0).all(axis=1)
    right = np.zeros(len(rows), bool)
    right[known] = _answers(vectors, rows[known, :3], words, rule) == rows[known, 3]
    names, syntactic = np.array(sections), np.char.startswith(sections, "gram")
    groups = {"all": np.ones(len(rows), bool)}
    if syntactic.any() and not syntactic.all():
        groups |= {"semantic": ~syntactic, "syntactic": syntactic}
    groups |= {name: names == name for name in dict.fromkeys(sections) if name}
    return [
        Score(
            Path(path).name,
            name,
            "accuracy",
            float(right[chosen & known].mean()) if (chosen & known).any() else None,
            int((chosen & known).sum()),
            int(chosen.sum()),
        )
        for name, chosen in groups.items()
    ]


def read_pairs(path: PathLike) -> list[tuple[str, str, float]]:
    """Two words and, in one of the next two columns, a score. A header is skipped."""
    pairs, headers = [], 0
    for number, line in _lines(path):
        delimiter = next((mark for mark in "\t;," if line.count(mark) >= 2), None)
        cells = [cell.strip(' "') for cell in line.split(delimiter)]
        if len(cells) > 7 and "<b>" in cells[5]:  # SCWS
            cells = [cells[1], cells[3], cells[7]]
        elif len(cells) > 3 and cells[0].isdecimal() and not _NUMBER.fullmatch(cells[2]):
            cells = cells[1:]  # a row number
        scores = [cell for cell in cells[2:4] if _NUMBER.fullmatch(cell)]
        if scores:
            pairs.append((cells[0], cells[1], float(scores[0].replace(",", "."))))
        elif any(cells) and (pairs or (headers := headers + 1) > 3):
            raise InputError(
                f"{path}, line {number}: expected two words and a score, not {line[:60]!r}."
            )
    if not pairs:
        raise InputError(f"{path} has no word pairs.")
    return pairs


def _read_analogies(path: PathLike) -> tuple[list[str], list[list[str]]]:
    section, sections, questions = "", [], []
    for number, line in _lines(path):
        if line.startswith(":"):
            section = line[1:].strip()
            continue
        questions.append(line.split("\t" if "\t" in line else None))
        sections.append(section)
        if len(questions[-1]) != 4:
            raise InputError(f"{path}, line {number}: expected four words, not {line[:60]!r}.")
    if not questions:
        raise InputError(f"{path} has no analogies.")
    return sections, questions


def _lines(path: PathLike) -> list[tuple[int, str]]:
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def _caseless(vectors: Vectors, size: int) -> dict[str, int]:
    """Where the store keeps case, a word's most frequent spelling stands for all."""
    return {vectors.words[row].upper(): row for row in reversed(range(min(size, len(vectors))))}


def _rows(vectors: Vectors, words: list[str], size: int) -> np.ndarray:
    distinct, rows = list(dict.fromkeys(words)), _caseless(vectors, size)
    spelled = zip(distinct, Tokenizer(vectors.settings).normalize(distinct), strict=True)
    found = {word: rows.get(spelling.upper(), -1) for word, spelling in spelled}
    return np.array([found[word] for word in words])


def _answers(vectors: Vectors, asked: np.ndarray, size: int, rule: str) -> np.ndarray:
    units, rows = vectors.units[:size], _caseless(vectors, size)
    standing_for = np.array([rows[word.upper()] for word in vectors.words[:size]])
    answers = np.empty(len(asked), np.int64)
    for part in slices(len(asked), 512):
        a, b, c = (units[asked[part, column]] for column in range(3))
        if rule == "add":
            best, _ = nearest_many(units, arrays.unit_rows(b - a + c), 8)
        else:
            best = top_k(cos_mul(np.array([b, c]) @ units.T, a[None] @ units.T), 8)
        best = standing_for[best]
        allowed = (best[:, :, None] != asked[part, None, :]).all(axis=2)
        answers[part] = best[np.arange(len(best)), allowed.argmax(axis=1)]
    return answers
