"""A checkpoint's vocabulary: text to ids, and the bytes of each id."""

import json
import re
import secrets
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from nextok.errors import RequestError
from nextok.text.encoders import BytePairEncoder, PipelineEncoder, Runs, any_of, flattened
from nextok.text.time_limit import check_time
from nextok.text.tokenizer_file import Spec, added_around, amend, tokenizer_settings, vocabulary_of
from nextok_model.checkpoint.config import read_text
from nextok_model.errors import LoadError

MAX_TEXT_LENGTH = 8 << 20  # characters
MAX_TOKENS = 2 << 20  # of all the texts in one call
# Encoding takes a hundred times a text's own memory, so a long text is encoded in stretches.
STRETCH = 128 << 10  # characters, where there is a place to cut
MAX_STRETCH = 1 << 20  # bytes
_WORD_END = re.compile(r"\w\b")
_SURROUNDINGS = 256  # characters on each side of a cut
_CUTS_TRIED = 64

# Byte-level vocabularies spell printable bytes as themselves, and the others as the characters from U+0100 on.
_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_TO_LATIN_1 = {0x100 + index: byte for index, byte in enumerate(_UNPRINTABLE)}
_SURROGATE = re.compile("[\ud800-\udfff]")
_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")
_SENTENCEPIECE_DECODERS = {"Metaspace", "Replace", "ByteFallback", "Fuse", "Strip"}

# Digits pass unchanged through whatever a template does to a string: escaping, trimming, changing case.
_SHIELD = str(secrets.randbits(128))
_MOST_SHIELDED = MAX_TEXT_LENGTH // len(_SHIELD)  # a text with more is too long in any case
_SHIELDED = re.compile(_SHIELD + r"(\d{8})")


class Tokenizer:
    def __init__(self, source: str, name: object = "tokenizer.json", settings: Spec | None = None) -> None:
        """`source` is the text of that file. Whatever else needs the vocabulary gets it from here, with `settings`
        worked into it."""
        try:
            spec = json.loads(source)
            self.source = json.dumps(spec, ensure_ascii=False) if settings and amend(spec, settings) else source
            self._general = PipelineEncoder(self.source)
            self.pieces = _pieces(spec)  # by id
            self.control = {token["content"]: token["id"] for token in spec["added_tokens"] if token["special"]}
            self.added = {token["content"] for token in spec["added_tokens"]}
            self._before, self._after = added_around(spec)
            self._fast = BytePairEncoder.if_equivalent(spec, self.pieces)
            if not self._fast:
                self._general.encode_text("")  # so that a fault in the file shows now
        except Exception as error:  # `tokenizers` has no exception type of its own
            raise LoadError(f"{name} is not a tokenizer that can be read: {error!r}") from None
        self._shields = {spelling: f"{_SHIELD}{token:08}" for spelling, token in self.control.items()}
        self._control_pattern = any_of(self.control)
        self._adds_space = any(
            part["type"] in ("Strip", "WordPiece")
            or (part["type"] == "Metaspace" and part.get("prepend_scheme") != "never")
            for part in flattened(spec["decoder"])
        )
        self.size = len(self.pieces)
        self.longest_piece = max(map(len, self.pieces))
        self.visible_pieces = self.pieces.copy()  # what each id adds to a reply
        for token in self.control.values():
            self.visible_pieces[token] = b""
        self.revealed: list[str] = []

    def reveal(self, marks: Iterable[str]) -> None:
        """Have the control tokens in these marks be decoded and constrained as the text that they spell, so that
        parsers and grammars deal in text alone, whichever marks a vocabulary has tokens for."""
        self.revealed = sorted({found for mark in marks for found in self._control_pattern.findall(mark)})
        for spelling in self.revealed:
            self.visible_pieces[self.control[spelling]] = self.pieces[self.control[spelling]]

    def hidden_in(self, texts: Iterable[str]) -> dict[int, str]:
        """The control tokens that these texts spell and that a reply does not show, with their spellings."""
        found = {found for text in texts for found in self._control_pattern.findall(text)}
        return {self.control[spelling]: spelling for spelling in sorted(found.difference(self.revealed))}

    def difference_from(self, other: "Tokenizer") -> str | None:
        """How another vocabulary departs from this one, if it does."""
        for token, (ours, theirs) in enumerate(zip(self.pieces, other.pieces, strict=False)):
            if ours != theirs:
                return f"token {token} is {theirs.decode(errors='replace')!r}, not {ours.decode(errors='replace')!r}"
        return f"it has {other.size} tokens, not {self.size}" if other.size != self.size else None

    @classmethod
    def read(cls, folder: Path) -> "Tokenizer":
        path = folder / "tokenizer.json"
        return cls(read_text(path), path, tokenizer_settings(folder))

    def encode(self, text: str) -> list[int]:
        """A control token that the text spells is that token, unless `shield` has hidden it."""
        check_text_length(len(text))
        if not text.isascii() and _SURROGATE.search(text):
            raise RequestError("the text holds a lone surrogate, which is not a character")
        if len(text) <= STRETCH:
            return self._encode(text)
        tokens: list[int] = []
        start = 0
        while start < len(text):
            check_time()
            end = self._cut_after(text, start + STRETCH)
            if len(text[start:end].encode()) > MAX_STRETCH:
                message = f"the prompt is too long: it runs for over {MAX_STRETCH} bytes with no break between words"
                raise RequestError(message, code="context_length_exceeded")
            # What comes before is encoded again and dropped, since a text's very beginning is treated differently.
            before = text[max(0, start - _SURROUNDINGS) : start]
            tokens += self._encode(before + text[start:end])[len(self._encode(before)) :]
            check_total(len(tokens), None)
            start = end
        return tokens

    def encode_document(self, text: str) -> list[int]:
        """With the tokens that the model expects around a text, such as BOS, unless the text spells them itself."""
        tokens = self.encode(text)
        before = [] if tokens[: len(self._before)] == self._before else self._before
        after = [] if tokens[-len(self._after) :] == self._after else self._after
        return before + tokens + after

    def encode_fragment(self, text: str) -> list[int]:
        """Ids that add exactly this text to a reply, or none if the vocabulary cannot spell it."""
        wanted = text.encode()
        # The character in front takes the space that SentencePiece puts before a text, and is then dropped.
        for attempt in (text, "\x02" + text, "\x02" + self.shield(text)):
            tokens = self.encode(attempt)
            pieces = [self.visible_pieces[token] for token in tokens]
            for skipped in range(3):
                if b"".join(pieces[skipped:]) == wanted:
                    return tokens[skipped:]
        return []

    def shield(self, text: str) -> str:
        """Hide the control tokens that a client's text spells, so that `encode` treats them as text."""
        shielded, count = self._control_pattern.subn(lambda match: self._shields[match[0]], text, _MOST_SHIELDED)
        if count == _MOST_SHIELDED:
            check_text_length(len(shielded))
        return shielded

    def unshield(self, text: str) -> str:
        return _SHIELDED.sub(lambda match: self.pieces[int(match[1])].decode(), text)

    def decode(self, tokens: list[int]) -> str:
        """A whole text, control tokens included."""
        return b"".join(self.document_pieces(tokens)).decode(errors="replace")

    def spelling(self, token: int) -> str:
        """One token as text. OpenAI's notation keeps apart those that are only part of a character."""
        try:
            return self.pieces[token].decode()
        except UnicodeDecodeError:
            return "bytes:" + "".join(f"\\x{byte:02x}" for byte in self.pieces[token])

    def document_pieces(self, tokens: list[int]) -> list[bytes]:
        """Each token's bytes, less the space that SentencePiece puts before a text."""
        pieces = [self.pieces[token] for token in tokens]
        first = len(self._before) if tokens[: len(self._before)] == self._before else 0
        if self._adds_space and first < len(pieces):
            pieces[first] = pieces[first].removeprefix(b" ")
        return pieces

    def _encode(self, text: str) -> list[int]:
        if self._fast and self._fast.can_encode(text):
            return self._fast.encode(self._runs(text))
        if _SHIELD in text:
            return self._general.encode(self._runs(text))
        return self._general.encode_text(text)

    def _cut_after(self, text: str, position: int) -> int:
        """The end of a word whose tokens are the same with and without what follows it, or else of the text."""
        for word in islice(_WORD_END.finditer(text, position), _CUTS_TRIED):
            start = word.end() - _SURROUNDINGS
            cut = word.end()
            alone = self._encode(text[start:cut])
            if self._encode(text[start : cut + _SURROUNDINGS])[: len(alone)] == alone:
                return cut
        return len(text)

    def _runs(self, text: str) -> Runs:
        parts = self._control_pattern.split(text)
        return [self.control[part] if index % 2 else self.unshield(part) for index, part in enumerate(parts) if part]


def check_text_length(characters: int) -> None:
    if characters > MAX_TEXT_LENGTH:
        message = f"the prompt is too long: {characters} characters > {MAX_TEXT_LENGTH} maximum"
        raise RequestError(message, code="context_length_exceeded")


def check_total(tokens: int, param: str | None) -> None:
    if tokens > MAX_TOKENS:
        message = f"the prompt is too long: one request may hold {MAX_TOKENS} tokens in all"
        raise RequestError(message, param, code="context_length_exceeded")


def _pieces(spec: Spec) -> list[bytes]:
    spellings = {token: spelling for spelling, token in vocabulary_of(spec).items()}
    added = {token["id"]: token["content"] for token in spec["added_tokens"]}
    decoders = {part["type"] for part in flattened(spec["decoder"])}
    if decoders == {"ByteLevel"}:
        literal = added
        to_bytes = _byte_level_bytes
    elif decoders and decoders <= _SENTENCEPIECE_DECODERS:
        literal = {token["id"]: token["content"] for token in spec["added_tokens"] if token["special"]}
        to_bytes = _sentencepiece_bytes
    elif decoders == {"WordPiece"}:
        literal = added
        to_bytes = _wordpiece_bytes
    else:
        raise ValueError("only byte-level, SentencePiece and WordPiece vocabularies are supported")
    pieces = {
        token: spelling.encode() if token in literal else to_bytes(spelling)
        for token, spelling in (spellings | added).items()
    }
    return [pieces.get(token, b"") for token in range(max(pieces) + 1)]


def _byte_level_bytes(spelling: str) -> bytes:
    return spelling.translate(_TO_LATIN_1).encode("latin-1")


def _sentencepiece_bytes(spelling: str) -> bytes:
    byte = _BYTE_TOKEN.fullmatch(spelling)
    return bytes.fromhex(byte[1]) if byte else spelling.replace("▁", " ").encode()


def _wordpiece_bytes(spelling: str) -> bytes:
    return f" {spelling}".removeprefix(" ##").encode()
