"""From text to tokens, by the same SQL macros that a store offers to its clients."""

from embedstore.tokenizer.tokenizer import Tokenizer, normalized_settings
from embedstore.tokenizer.tokens import Tokens

__all__ = ["Tokenizer", "Tokens", "normalized_settings"]
