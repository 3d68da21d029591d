"""Twenty varied JSON schemas, each of an object."""

import datetime
import enum
import uuid
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Short = Annotated[str, Field(max_length=12)]


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Colour(enum.Enum):
    RED = "red"
    GREEN = "dark green"


class Cat(Closed):
    kind: Literal["cat"]
    lives: int = Field(ge=1, le=9)


class Dog(Closed):
    kind: Literal["dog"]
    name: Short


class Owner(Closed):
    pet: Cat | Dog = Field(discriminator="kind")


class Tree(Closed):
    colour: Colour
    children: list["Tree"] = Field(max_length=1)


class Optionals(Closed):
    nickname: Short | None = None
    age: Annotated[int, Field(ge=0, lt=150)] | None
    active: bool = True


class Stamped(Closed):
    day: datetime.date
    id: uuid.UUID


class Pair(Closed):
    pair: tuple[bool, Short]


def record(**properties):
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


_SHORT = {"type": "string", "maxLength": 12}
_DIGIT = {"type": "integer", "minimum": 0, "maximum": 9}
SCHEMAS = [
    *(model.model_json_schema() for model in (Cat, Owner, Tree, Optionals, Stamped, Pair)),
    record(),
    record(text={"type": "string"}),
    record(code={"type": "string", "pattern": r"^[A-Z]{2}-\d{3}$"}),
    record(word={"type": "string", "minLength": 3, "maxLength": 5}),
    record(share={"type": "number", "minimum": -1, "maximum": 1}),
    record(even={"type": "integer", "multipleOf": 2, "minimum": 10, "maximum": 98}),
    record(digits={"type": "array", "items": _DIGIT, "minItems": 2, "maxItems": 4}),
    record(grid={"type": "array", "items": {"type": "array", "items": _DIGIT, "maxItems": 2}, "maxItems": 2}),
    record(mixed={"enum": [1, "one", None, True, [1, "a"]]}),
    record(either={"type": ["boolean", "null"]}, fixed={"const": 'say "hi"\n'}),
    record(**{"größe": _DIGIT, "two words": _SHORT}),
    record(inner=record(deeper=record(flag={"type": "boolean"}))),
    record(both={"allOf": [{"type": "integer", "minimum": 3}, {"maximum": 5}]}),
    record(scores={"type": "object", "additionalProperties": _DIGIT}),
]
