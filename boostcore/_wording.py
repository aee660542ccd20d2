"""Pieces of error messages."""

from collections.abc import Iterable
from itertools import islice


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted."""
    shown = [repr(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def with_article(name: str) -> str:
    return f"{'an' if name.lower().startswith(tuple('aeiou')) else 'a'} {name}"


def did_you_mean(word: object, known: Iterable[str]) -> str:
    """A sentence to append, or nothing if no known word is close."""
    import difflib

    close = difflib.get_close_matches(str(word), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
