"""Finding machines and points by what people type."""

import re
from typing import Any

from sqlalchemy import Select, and_
from sqlalchemy.orm import Session

_BETWEEN_WORDS = "[ _.:#-]*"


def narrowed(session: Session, query: Select, words: Any, search: str | None) -> Select:
    """To the rows whose ``words`` fit best. "Compressor 1" is neither compressor 12, nor bearing 1 of compressor 3."""
    if not (typed := (search or "").casefold().split()):
        return query
    patterns = list(map(_pattern, typed))
    anywhere = query.where(*(words.contains(word, autoescape=True) for word in typed))
    as_a_phrase, apart = words.regexp_match(_BETWEEN_WORDS.join(patterns)), and_(*map(words.regexp_match, patterns))
    for closer in (anywhere.where(as_a_phrase), anywhere.where(apart)):
        if session.execute(closer.limit(1)).first():
            return closer
    return anywhere


def _pattern(word: str) -> str:
    """A number must be whole, but may have zeros in front."""
    return "(?<![0-9])0*" * word[0].isdecimal() + re.escape(word) + "(?![0-9])" * word[-1].isdecimal()
