"""The metrics of one device, or of a node itself, as far as points follow them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from brinell.errors import InputError
from brinell_edge.complaints import Complaints
from brinell_edge.sources.drive import DriveValue
from brinell_edge.sources.sparkplug.waveform import Heard, WaveformReader
from brinell_edge.sparkplug.reading import Metric
from brinell_edge.sparkplug.schema import BD_SEQ, REBIRTH, DataType
from brinell_edge.sparkplug.topics import Address

_MOST_NAMED, _LONGEST_NAME = 8, 60


class Device:
    def __init__(self, address: Address, counters: Counter[str], complaints: Complaints) -> None:
        self.address, self._counters, self._complaints = address, counters, complaints
        self._values: defaultdict[str, list[DriveValue]] = defaultdict(list)
        self.readers: list[WaveformReader] = []
        self._wanted: set[str] = set()
        self._folders: set[str] = set()
        """Names under which a wanted one lies, and which may be templates."""
        self._names: dict[int, str | None] = {}
        """By alias; None for a metric that is not wanted."""
        self._types: dict[str, int] = {}
        self.is_born = False
        self.needs_birth = False
        """It has sent data that no birth has explained."""
        self._some_names = ""

    def follow(self, metric: str, value: DriveValue) -> None:
        self._values[metric].append(value)
        self._want(metric)

    def read(self, reader: WaveformReader) -> None:
        self.readers.append(reader)
        for metric in reader.settings.metrics:
            self._want(metric)

    def lacks(self, names: list[str]) -> str | None:
        """Says which of these its birth did not have."""
        missing = [name for name in names if self.is_born and name not in self._types]
        return f"its birth has no {', '.join(missing)}, but {self._some_names or 'nothing'}" if missing else None

    def take_birth(self, metrics: list[Metric], now: float) -> list[Heard]:
        self._names, self._types, self.is_born, self.needs_birth = {}, {}, True, False
        wanted = {metric.name: metric for metric in self._declare(metrics, "")}
        names = [metric.name[:_LONGEST_NAME] for metric in metrics if metric.name not in (BD_SEQ, REBIRTH)]
        self._some_names = ", ".join(names[:_MOST_NAMED]) + " and more" * (len(names) > _MOST_NAMED)
        for name, values in self._values.items():
            for value in values:
                value.lose(now, self.lacks([name]) or "its birth has only a historical value")
        for reader in self.readers:
            if lack := self.lacks(reader.settings.metrics):
                self._complaints.add(f"Point {reader.point}", f"{self.address} cannot give its waveform: {lack}.")
        return self._take(wanted, now, is_birth=True)

    def take_data(self, metrics: list[Metric], now: float) -> list[Heard]:
        """One message may hold several values of a metric. The first of each go together, then the second."""
        self.needs_birth |= not self.is_born
        rounds: defaultdict[tuple[bool, int], dict[str, Metric]] = defaultdict(dict)
        seen: Counter[tuple[bool, str]] = Counter()
        for metric in self._resolve(metrics, ""):
            is_live = not metric.is_historical
            rounds[is_live, seen[is_live, metric.name]][metric.name] = metric
            seen[is_live, metric.name] += 1
        return [heard for key in sorted(rounds) for heard in self._take(rounds[key], now, is_birth=False)]

    def doubt(self, now: float, why: str) -> None:
        for values in self._values.values():
            for value in values:
                value.lose(now, why)

    def forget(self, now: float, why: str) -> None:
        """After a death, its aliases may come to mean something else."""
        self._names, self._types, self.is_born, self.needs_birth = {}, {}, False, False
        self.doubt(now, why)

    def _want(self, name: str) -> None:
        self._wanted.add(name)
        self._folders.update(accumulate(name.split("/")[:-1], "{}/{}".format))

    def _declare(self, metrics: list[Metric], folder: str) -> Iterator[Metric]:
        for metric in metrics:
            name = metric.name = folder + metric.name
            is_template = metric.datatype == DataType.TEMPLATE and name in self._folders
            if metric.alias is not None and (is_template or name in self._wanted or not folder):
                self._names[metric.alias] = name if is_template or name in self._wanted else None
            if is_template:
                yield from self._declare(metric.members(), f"{name}/")
            elif name in self._wanted:
                self._types[name] = metric.datatype
                yield metric

    def _resolve(self, metrics: list[Metric], folder: str) -> Iterator[Metric]:
        """The wanted ones, with their names and types."""
        for metric in metrics:
            if metric.name:
                metric.name = folder + metric.name
            elif metric.alias in self._names:
                metric.name = self._names[metric.alias] or ""
            elif not folder:
                self.needs_birth = True
            if metric.name in self._wanted:
                metric.datatype = metric.datatype or self._types.get(metric.name, 0)
                if metric.datatype:  # Without it, -1 would be four thousand million.
                    yield metric
                self.needs_birth |= metric.name not in self._types
            elif metric.name in self._folders and len(metric.name) >= len(folder):  # An alias must not lead back up.
                yield from self._resolve(metric.members(), f"{metric.name}/")

    def _take(self, metrics: dict[str, Metric], now: float, *, is_birth: bool) -> list[Heard]:
        for name, metric in metrics.items():
            if name in self._values and not metric.is_historical:  # What is replayed says nothing of the present.
                self._report(metric, now)
        found = []
        for reader in self.readers:
            try:
                if heard := reader.take_birth(metrics) if is_birth else reader.take(metrics):
                    found.append(heard)
                if reader.incomplete:
                    self._complaints.add(f"Point {reader.point}", reader.incomplete)
            except InputError as error:  # The message may hold other points' arrays too.
                self._counters["rejected"] += 1
                self._complaints.add(f"Rejected a waveform of {reader.point}", str(error))
        return found

    def _report(self, metric: Metric, now: float) -> None:
        try:
            doubt = metric.doubt
            number = 0 if doubt else metric.number()
        except InputError as error:
            doubt = str(error)
        for value in self._values[metric.name]:
            if doubt:
                value.lose(now, doubt)
            else:
                value.report(now, number)
