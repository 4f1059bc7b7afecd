"""Texts that are held compressed. Thousands of baselines would otherwise fill a gateway's memory."""

import zlib
from collections.abc import Iterable


class Packed:
    def __init__(self, texts: Iterable[tuple[str, str]] = ()) -> None:
        self._packed: dict[str, bytes] = {}
        self.update(texts)

    def __getitem__(self, key: str) -> str:
        return zlib.decompress(self._packed[key]).decode()

    def keys(self, prefix: str = "") -> list[str]:
        return [key for key in self._packed if key.startswith(prefix)]

    def update(self, texts: Iterable[tuple[str, str]]) -> None:
        for key, text in texts:
            self._packed[key] = zlib.compress(text.encode())

    def underlay(self, older: Packed) -> None:
        """Take over what that has and this lacks, and leave it empty."""
        self._packed, older._packed = older._packed | self._packed, {}
