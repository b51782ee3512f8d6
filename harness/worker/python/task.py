"""The names that popcorn entries import from their task."""

from typing import Any, TypedDict, TypeVar

input_t = TypeVar("input_t", bound=Any)
output_t = TypeVar("output_t", bound=Any)


class TestSpec(TypedDict, total=False):
    """The keys of a case."""

    batch: int
    m: int
    n: int
    k: int
    l: int  # noqa: E741
    case: str
    cond: float
    seed: int
