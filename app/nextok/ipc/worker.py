"""What crosses between the engine and a worker. Every question but `Forget` gets one answer, in order.

A matcher that is new to a worker begins at the start of its grammar.
"""

from msgspec import Struct

MAX_DRAFT = 47  # tokens


class Compile(Struct, tag=0, array_like=True):
    """Answered with the grammar's starting place and its first mask."""

    grammar: int
    source: str  # from `grammar_source`


class Advance(Struct, tag=1, array_like=True):
    """Answered with the place after these tokens."""

    grammar: int
    matcher: int
    tokens: list[int]
    with_mask: bool  # which saves a `Look`, but delays the place


class Look(Struct, tag=2, array_like=True):
    """Answered with the mask at the matcher's place or, for a draft, with the mask after each of its tokens.
    Those stop where the grammar refuses the draft or ends."""

    grammar: int
    matcher: int
    draft: list[int]


class Forget(Struct, tag=3, array_like=True):
    """Grammars and matchers are numbered from one count, so this is for either."""

    number: int


Question = Compile | Advance | Look | Forget


class Questions(Struct, array_like=True):
    questions: list[Question]


class Fault(Struct, array_like=True):
    message: str
    param: str | None = None  # the field to blame, where the worker can be more exact than the request


class Place(Struct, array_like=True):
    done: bool  # nothing but a stop may follow
    forced: list[int]  # a guess at the next tokens, where the grammar leaves no choice of bytes


class Answer(Struct, array_like=True):
    seconds: float = 0.0  # of processor time
    place: Place | None = None
    # A bit for each token, in 32-bit words, and then one that says whether the text so far is complete.
    masks: list[bytes] = []
    fault: Fault | None = None
    unfinished: bool = False  # only a sign of life, between the tokens of a long `Advance`


class Greeting(Struct, array_like=True):
    """A worker's first message."""

    pid: int
    resident: int  # bytes, nearly all shared with the other workers


class Vocabulary(Struct):
    """For the process that workers are forked from."""

    tokenizer: str  # the text of tokenizer.json
    revealed: list[str]  # the control tokens that count as text
    size: int = 0  # the model's, which the engine fills in
