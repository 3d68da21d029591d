"""A chat template, run in Jinja's sandbox with the dialect that transformers gives it."""

import json
from datetime import datetime
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension, loopcontrols
from jinja2.nodes import Filter, For, Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from nextok.errors import RequestError
from nextok.text.time_limit import check_time, time_limit
from nextok.text.tokenizer import Tokenizer
from nextok_model.errors import LoadError


class _GenerationTag(Extension):
    """`{% generation %}` marks text for training, and changes nothing in it."""

    tags = {"generation"}  # noqa: RUF012 (Jinja's own declaration)

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class _Environment(ImmutableSandboxedEnvironment):
    def call(self, /, *arguments: Any, **named: Any) -> Any:
        check_time()
        return super().call(*arguments, **named)


@jinja2.pass_context  # or a loop over a constant would be checked once, while compiling
def _timed(_: object, items: object) -> object:
    check_time()
    return items


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter escapes HTML and sorts keys."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)


class ChatTemplate:
    def __init__(self, source: str, tokenizer: Tokenizer, named_tokens: dict[str, str]) -> None:
        self.source = source
        self._tokenizer = tokenizer
        self._named_tokens = named_tokens
        environment = _Environment(trim_blocks=True, lstrip_blocks=True, extensions=[_GenerationTag, loopcontrols])
        environment.filters["tojson"] = _to_json
        environment.filters["timed"] = _timed
        environment.globals["raise_exception"] = _refuse
        environment.globals["strftime_now"] = lambda format: datetime.now().strftime(format)
        try:
            tree = environment.parse(source)
            for loop in list(tree.find_all(For)):  # only calls and nested loops can outgrow the input
                loop.iter = Filter(loop.iter, "timed", [], [], None, None, lineno=loop.lineno)
            tree.set_environment(environment)
            self._template = environment.from_string(tree)
        except jinja2.TemplateSyntaxError as error:
            raise LoadError(f"the chat template has an error on line {error.lineno}: {error.message}") from None

    def render(self, variables: dict[str, Any]) -> str:
        """The prompt, for `Tokenizer.encode`. A control token spelled anywhere in `variables` stays text."""
        try:
            with time_limit("the model's chat template", "messages"):
                return self._template.render(self._shield(variables) | self._named_tokens)
        except RequestError:
            raise
        except Exception as error:  # a template is a program, and can fail as one
            reason = self._tokenizer.unshield(str(error))[:500]
            raise RequestError(f"the model's chat template refused this conversation: {reason}", "messages") from None

    def _shield(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._tokenizer.shield(value)
        if isinstance(value, dict):
            return {self._shield(key): self._shield(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._shield(item) for item in value]
        return value
