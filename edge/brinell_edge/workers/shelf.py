"""The models that the gateway runs: fetched, checked, kept on disk, and swapped between recordings."""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from brinell.errors import BundleError, InputError
from brinell.messages.desired import DesiredModel
from brinell.messages.uplink import RunningModel
from brinell.models.bundle import Bundle
from brinell.models.runtime import Model, load_model
from brinell.storage import write_atomically
from brinell_edge.spool.spool import Spool

log = logging.getLogger(__name__)


class _Loaded(NamedTuple):
    model: Model
    content: bytes


class Shelf:
    """It starts from the last good bundles. Other threads read `running` and `bundles`, which are replaced whole."""

    def __init__(self, folder: Path, spool: Spool, local: dict[str, Path]) -> None:
        self._folder, self._spool = folder, spool
        self._local = {name: _opened(path) for name, path in local.items()}
        self._fetched: dict[str, _Loaded] = {}
        self._refused: dict[str, str] = {}
        for name, digest in spool.restore("models", lambda _, text: dict(json.loads(text))).get("", {}).items():
            try:
                self._fetched[name] = _opened(self._path(digest))
            except InputError as error:
                self._refuse(name, f"The stored bundle cannot be used: {error}")
        self._offer()
        for name, model in self.running.items():
            model.warm_up()
            _announce(name, model)

    def follow(self, desired: dict[str, DesiredModel], fetch: Callable[[str, int], bytes]) -> bool:
        """Move to the desired versions. A bundle that fails a check is refused, and the one before goes on."""
        before = self.report()
        self._refused = {name: why for name, why in self._refused.items() if name in desired}
        self._swap({name: loaded for name, loaded in self._fetched.items() if name in desired})
        for name, wanted in desired.items():
            if name not in self._fetched or self._fetched[name].model.card.digest != wanted.digest:
                try:
                    loaded = self._accept(fetch(name, wanted.version), wanted)
                except (InputError, OSError) as error:
                    self._refuse(name, f"Version {wanted.version} was refused: {error}")
                    continue
                self._swap(self._fetched | {name: loaded})
                _announce(name, loaded.model)
            self._refused.pop(name, None)
        return self.report() != before

    def report(self) -> dict[str, RunningModel]:
        running, refused = self.running, dict(self._refused)
        return {
            name: RunningModel(
                version=running[name].card.version if name in running else None, refused=refused.get(name)
            )
            for name in running.keys() | refused.keys()
        }

    def _accept(self, content: bytes, wanted: DesiredModel) -> _Loaded:
        bundle = Bundle.unpack(content)
        if bundle.card.digest != wanted.digest:
            raise BundleError("it is not the bundle that was announced")
        model = Model(bundle)
        model.warm_up()
        write_atomically(self._path(wanted.digest), content)
        return _Loaded(model, content)

    def _swap(self, fetched: dict[str, _Loaded]) -> None:
        if fetched == self._fetched:
            return
        digests = {name: loaded.model.card.digest for name, loaded in fetched.items()}
        self._spool.write(memory={"models": json.dumps(digests)})
        self._fetched = fetched
        self._offer()
        for path in self._folder.glob("*.brinell"):
            if path.stem not in digests.values():
                path.unlink()

    def _offer(self) -> None:
        shelved = self._local | self._fetched
        self.bundles = {name: loaded.content for name, loaded in shelved.items()}
        """For the workers, each of which opens its own."""
        self.running = {name: loaded.model for name, loaded in shelved.items()}

    def _refuse(self, name: str, why: str) -> None:
        if self._refused.get(name) != why[:1000]:
            log.error("Model %s: %s", name, why)
        self._refused[name] = why[:1000]

    def _path(self, digest: str) -> Path:
        return self._folder / f"{digest}.brinell"


def _opened(path: Path) -> _Loaded:
    return _Loaded(load_model(path), path.read_bytes())


def _announce(name: str, model: Model) -> None:
    card = model.card
    tuned = {"C_best": card.c_best, "sigma_best": card.sigma_best}
    facts = [f"{key} {value:.4g}" for key, value in tuned.items() if value is not None]
    mask = "".join("01"[kept] for kept in card.feature_mask)
    log.info(
        "Running model %s version %d (%s): %s",
        name,
        card.version,
        card.extractor.method,
        ", ".join([*facts, f"mask {mask}"]),
    )
