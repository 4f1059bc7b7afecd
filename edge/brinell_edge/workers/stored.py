"""Reading a point's memory, whichever release stored it."""

from pydantic_core import from_json

from brinell_edge.workers.format1 import upgraded_memory
from brinell_edge.workers.memory import Memory


def read_memory(stored: str) -> Memory:
    document = from_json(stored)
    is_format_1 = isinstance(document, dict) and "life" not in document
    return upgraded_memory(stored) if is_format_1 else Memory.model_validate(document)
