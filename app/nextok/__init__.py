"""An inference server for transformers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextok.llm import LLM, Completion

__all__ = ["LLM", "Completion"]


def __getattr__(name: str) -> Any:
    """Imported on first use, since the engine's process and the command line start faster without them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from nextok import llm

    return getattr(llm, name)
