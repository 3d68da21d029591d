"""Grammars in the token loop: which tokens may come next."""

from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from nextok.errors import GRAMMAR_FAILED
from nextok.text.grammars import LIMITS
from nextok.text.tokenizer import Tokenizer
from nextok_model.errors import NextokError
from nextok_model.step import Mask

_CACHED_GRAMMARS = 32
_CONTROL = b"\xff"  # how llguidance marks a token that is not text


class _Vocabulary:
    """The tokenizer as llguidance wants it. A token is the bytes that it adds to a reply, so that the grammar and
    the reply's parser see the same text."""

    bos_token_id = None

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        self._tokenizer = tokenizer
        pieces = (tokenizer.visible_pieces + [b""] * size)[:size]
        # Stop ids differ between requests, so llguidance's end of sequence is a token past the vocabulary.
        self.eos_token_id = size
        self.tokens = [piece or _CONTROL + b"<[%d]>" % token for token, piece in enumerate([*pieces, b""])]

    def __call__(self, text: str) -> list[int]:
        return self._tokenizer.encode_fragment(text)


class Matcher:
    """One sequence's place in its grammar."""

    def __init__(self, matcher: LLMatcher, vocabulary: int, stop_ids: list[int]) -> None:
        self._matcher = matcher
        self._vocabulary = vocabulary
        self._stops = np.zeros((vocabulary + 31) // 32, np.uint32)
        for token in stop_ids:
            self._stops[token >> 5] |= 1 << (token & 31)

    @property
    def done(self) -> bool:
        """Nothing but a stop may follow."""
        return self._matcher.is_stopped() and not self._matcher.is_error()

    def mask(self, draft: list[int]) -> Mask:
        """The tokens allowed after the output so far and `draft`. There is always one."""
        matcher, size = self._matcher, self._vocabulary
        taken = matcher.try_consume_tokens(draft) if draft else 0
        words = np.frombuffer(matcher.compute_bitmask(), np.uint32).copy()
        complete = int(words[size >> 5]) >> (size & 31) & 1 and not matcher.is_error()
        words[size >> 5] &= (1 << (size & 31)) - 1
        if taken:
            matcher.rollback(taken)
        words = words[: len(self._stops)]
        if complete:
            words |= self._stops
        elif (unstopped := words & ~self._stops).any():  # a stop id that is also text must not cut the grammar short
            words = unstopped
        if not words.any():
            # The grammar has ended or failed, so this token is never kept. A stop id would pass for a good ending.
            spare = int(np.unpackbits(self._stops.view(np.uint8), bitorder="little").argmin())
            words[spare >> 5] = 1 << (spare & 31)
        return words.view(np.int32)

    def advance(self, token: int) -> None:
        if not self._matcher.consume_token(token):
            raise _failure(self._matcher)

    def allowed(self, draft: list[int]) -> int:
        """How many of the draft's leading tokens the grammar accepts."""
        return self._matcher.validate_tokens(draft)

    def forced(self) -> list[int]:
        """A guess at the next tokens, where the grammar leaves no choice of bytes."""
        return self._matcher.compute_ff_tokens()


class Grammars:
    def __init__(self, folder: str, vocabulary: int) -> None:
        self._folder = Path(folder)
        self._vocabulary = vocabulary
        self._compiled = lru_cache(_CACHED_GRAMMARS)(self._compile)

    def compile(self, grammar: str, stop_ids: list[int]) -> Matcher:
        return Matcher(self._compiled(grammar).deep_copy(), self._vocabulary, stop_ids)

    @cached_property
    def _tokenizer(self) -> LLTokenizer:
        return LLTokenizer(TokenizerWrapper(_Vocabulary(Tokenizer(self._folder), self._vocabulary)))

    def _compile(self, grammar: str) -> LLMatcher:
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0, limits=LIMITS)
        matcher.compute_bitmask()  # the first mask is the slowest, and here it holds up no step
        if matcher.is_error():
            raise _failure(matcher)
        return matcher


def _failure(matcher: LLMatcher) -> NextokError:
    reason = matcher.get_error().strip().partition("\n")[0]
    return NextokError(f"{GRAMMAR_FAILED}: {reason}")
