"""Frozen settings, which own their defaults, validation and serialisation."""

from embedstore.settings.counting import CountSettings
from embedstore.settings.refreshing import RefreshSettings

__all__ = ["CountSettings", "RefreshSettings"]
