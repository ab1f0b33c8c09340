"""Frozen settings, which own their defaults, validation and serialisation."""

from embedstore.settings.adding import AddOptions
from embedstore.settings.counting import CountSettings
from embedstore.settings.refreshing import RefreshSettings

__all__ = ["AddOptions", "CountSettings", "RefreshSettings"]
