"""Vectors in other programs' formats."""

from embedstore.export.formats import FORMATS, ExportReport, export, prepared
from embedstore.export.synonyms import Synonyms, synonym_candidates

__all__ = ["FORMATS", "ExportReport", "Synonyms", "export", "prepared", "synonym_candidates"]
