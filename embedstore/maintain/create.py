"""Make an empty store."""

from typing import Any

from embedstore.settings import CountSettings
from embedstore.storage.database import Database
from embedstore.text.macros import tokenizer_macros
from embedstore.text.settings import count_settings


def create(database: Database, **options: Any) -> CountSettings:
    settings = count_settings(CountSettings(), database.resources, **options)
    with database.create(settings, tokenizer_macros(settings)):
        return settings
