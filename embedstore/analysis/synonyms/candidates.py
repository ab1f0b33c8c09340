"""Run the three searches for pairs, and gather each pair's signs."""

from dataclasses import dataclass

import numpy as np

from embedstore.analysis.synonyms.company import Company, read_company
from embedstore.analysis.synonyms.forms import Forms, find_forms
from embedstore.analysis.synonyms.meanings import meaning_signs, neighbor_pairs
from embedstore.analysis.synonyms.misspellings import close_pairs, slip_signs, slips
from embedstore.analysis.synonyms.scores import Signs
from embedstore.analysis.synonyms.short_forms import likeliest, shortening_pairs, shortening_signs
from embedstore.analysis.synonyms.vocabulary import Vocabulary
from embedstore.numeric.arrays import Longs
from embedstore.storage.database import Database


@dataclass(frozen=True)
class Pairs:
    a: Longs
    b: Longs
    signs: Signs


@dataclass(frozen=True)
class Candidates:
    searches: dict[str, Pairs]
    """By the kind of pair that each looks for."""
    forms: Forms
    company: Company


def find_candidates(database: Database, vocabulary: Vocabulary, k: int) -> Candidates:
    forms = find_forms(vocabulary)
    a, b, near = neighbor_pairs(vocabulary, forms, k, database.resources)
    typos = shortenings = (a[:0], b[:0])
    if not vocabulary.vectors.settings.items:
        typos = slips(vocabulary, forms, *_with_rivals(vocabulary, *close_pairs(vocabulary)))
        shortenings = _with_rivals(vocabulary, *shortening_pairs(vocabulary))
    paired = [a, b, *typos, *shortenings, forms.a, forms.b]
    company = read_company(database, vocabulary, np.unique(np.concatenate([[0], *paired])))
    shortenings = likeliest(vocabulary, company, forms, *shortenings)
    searches = {
        "synonym": Pairs(a, b, meaning_signs(vocabulary, company, near, a, b)),
        "spelling": Pairs(*typos, slip_signs(vocabulary, company, *typos)),
        "abbreviation": Pairs(*shortenings, shortening_signs(vocabulary, company, *shortenings)),
    }
    return Candidates(searches, forms, company)


def _with_rivals(vocabulary: Vocabulary, a: Longs, b: Longs) -> tuple[Longs, Longs]:
    """The wanted pairs, and those that have another reading of the same `b`."""
    is_kept = np.isin(b, b[vocabulary.is_wanted(a, b)])
    return a[is_kept], b[is_kept]
