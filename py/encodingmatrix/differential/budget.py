"""Limits the work of one pass, for documents whose markup is far denser than that of real pages."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")

MAX_LISTED = 10


class BudgetExhaustedError(Exception):
    """The step budget ran out, so the result for the remainder of the document is unknown."""


def limit_steps(items: Iterable[Item], step_budget: int) -> Iterator[Item]:
    """Generate the first `step_budget` of `items`, then raise BudgetExhaustedError if there is another."""
    iterator = iter(items)
    return chain(islice(iterator, step_budget), map(_raise_budget_exhausted, iterator))


def take_first(items: Iterable[Item], max_count: int = MAX_LISTED) -> tuple[tuple[Item, ...], bool]:
    """Return up to `max_count` of `items`, and whether there are more or `items` exhausted its own budget."""
    collected: list[Item] = []
    try:
        for item in limit_steps(items, max_count):
            collected.append(item)  # noqa: PERF402 (the items before the exception are needed)
    except BudgetExhaustedError:
        return tuple(collected), True
    return tuple(collected), False


def _raise_budget_exhausted(_: Item) -> Item:
    raise BudgetExhaustedError
