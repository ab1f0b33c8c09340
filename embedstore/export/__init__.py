"""Vectors in other programs' formats."""

from embedstore.export.formats import FORMATS, ExportReport, export
from embedstore.export.synonyms import Synonyms, synonym_candidates

__all__ = ["FORMATS", "ExportReport", "Synonyms", "export", "synonym_candidates"]
