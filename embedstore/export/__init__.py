"""Vectors in other programs' formats."""

from embedstore.export.formats import FORMATS, ExportReport, export, format_of, prepared
from embedstore.export.synonyms import Synonyms, synonym_candidates

__all__ = [
    "FORMATS",
    "ExportReport",
    "Synonyms",
    "export",
    "format_of",
    "prepared",
    "synonym_candidates",
]
