"""A recording in a request: a file in a form, JSON samples, or a binary frame."""

import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any
from zoneinfo import ZoneInfo

from anyio import to_thread
from fastapi import Request
from pydantic import Field
from starlette.datastructures import UploadFile

from brinell.errors import InputError, validated
from brinell.fields import Name, Text, ZoneName
from brinell.files.dates import date_in_name
from brinell.files.read import Source, open_recording
from brinell.machine.bearing import BearingText
from brinell.machine.nameplate import Axes, Nameplate
from brinell.machine.place import Place
from brinell.machine.train import Machine, Rpm, ShaftName
from brinell.machine.zones import MachineClass
from brinell.messages import samples
from brinell.recording import Recording
from brinell.units import Unit
from brinell.wording import Wording, as_form_field, as_parameter, worded
from brinell_cloud.api.failures import CSRF_HEADER
from brinell_cloud.api.schemas import Body

_SAMPLE_KEYS = {*samples.AXES, "time", "first_sample"}


@dataclass(frozen=True)
class Upload:
    open: Callable[[list[str] | None, str | None], Source | Recording]
    """Takes the channels and the tachometer to use if they are there."""
    file_name: str | None = None


class Options(Body):
    """In the query, the form or the JSON."""

    sample_rate: float | None = None
    channels: str | None = Field(None, max_length=1000)
    unit: Unit | None = None
    scale: float | None = Field(None, gt=0, le=1e12)
    """Multiplies each sample: what one count, or a WAV's full scale, is in `unit`."""
    rpm: float | None = Field(None, ge=0, le=1e6)
    rpm_low: Rpm | None = None
    rpm_high: Rpm | None = None
    bearing: BearingText | None = None
    machine_class: MachineClass | None = None
    tachometer: Text | None = None
    pulses_per_turn: int | None = None
    axes: Axes | None = None
    machine: str | None = Field(None, max_length=50_000)
    """The text of a `machine.toml`."""
    shaft: ShaftName | None = None
    time: datetime | None = None
    """When it was measured. With no zone it is in UTC."""
    time_zone: ZoneName | None = None
    """With it and no `time`, a file's name holds its time, in this zone."""
    load: float | None = None
    temperature: float | None = None
    """In °C."""
    point: Name | None = None
    """Its settings fill in what is not given."""
    model: Name | None = None
    """By default the point's, or `default` if it fits; `none` for none."""

    def place(self, known: Place) -> Place:
        """``known``, overlaid with what is given."""
        names = (Nameplate.model_fields.keys() & Options.model_fields.keys()) - {"rpm"}  # That goes with the recording.
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        if self.rpm_low or self.rpm_high:
            given |= {"rpm": None, "rpm_range": (self.rpm_low, self.rpm_high)}
        nameplate = validated(Nameplate, **dict(known.nameplate) | given)
        place = Place(nameplate=nameplate, machine=self._machine() if self.machine else known.machine)
        if self.shaft or self.machine:
            place.require_shaft("the shaft parameter")
        return place

    def facts(self) -> dict[str, Any]:
        """Those that are given of the recording's own time and process values."""
        time = samples.to_time(self.time)
        if self.time and not time:
            raise InputError("the time must be a date from 2001 to 2099")
        given = {"time": time, "load": self.load, "temperature": self.temperature}
        return {name: value for name, value in given.items() if value is not None}

    def _machine(self) -> Machine:
        try:
            return validated(Machine, **tomllib.loads(self.machine or ""))
        except (tomllib.TOMLDecodeError, InputError) as error:
            raise InputError(f"machine must be the text of a machine.toml: {error}") from error


def documented(options: type[Options]) -> dict[str, Any]:
    """These routes read their own body, so OpenAPI has to be told."""
    fields = options.model_json_schema()["properties"]
    axes = {axis: {"type": "array", "items": {"type": "number"}} for axis in samples.AXES}
    file = {"type": "string", "format": "binary"}
    content = {
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": file}, "required": ["file"]}},
        "application/json": {"schema": {"type": "object", "properties": {"sample_rate": {"type": "number"}} | axes}},
        "application/octet-stream": {"schema": file},
    }
    query = [{"name": name, "in": "query", "schema": schema} for name, schema in fields.items()]
    return {"parameters": query, "requestBody": {"required": True, "content": content}}


async def with_upload[Asked: Options, Answer](
    request: Request, schema: type[Asked], use: Callable[[Asked, Upload], Answer]
) -> Answer:
    """Call ``use`` in a thread. Its errors name options as the caller knows them."""
    wording = as_form_field if CSRF_HEADER in request.headers else as_parameter
    query: dict[str, Any] = dict(request.query_params)

    async def in_thread(work: Callable[[], Answer]) -> Answer:
        try:
            return await to_thread.run_sync(work, limiter=request.app.state.analyses)
        except InputError as error:
            raise type(error)(worded(str(error), wording)) from error

    if not request.headers.get("content-type", "").startswith("multipart/"):
        body = await request.body()
        return await in_thread(lambda: use(*_from_message(schema, query, body)))
    async with request.form(max_files=1, max_fields=50) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise InputError("the form needs the recording in a field named file")
        options = validated(
            schema, **query | {key: value for key, value in form.items() if key != "file" and value != ""}
        )

        def run() -> Answer:
            with on_disk(file) as path:
                return use(options, _from_file(options, path, wording))

        return await in_thread(run)


@contextmanager
def on_disk(file: UploadFile) -> Iterator[Path]:
    """Under its own name, which tells its format."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / _plain_name(file.filename)
        with path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        yield path


def _plain_name(given: str | None) -> str:
    name = PurePosixPath((given or "").replace("\\", "/")).name
    return "".join(filter(str.isprintable, name))[-60:].lstrip(".") or "upload"


def _from_message[Asked: Options](schema: type[Asked], query: dict[str, Any], body: bytes) -> tuple[Asked, Upload]:
    if body.startswith(samples.MAGIC):
        recording = samples.decode(body).recording
    else:
        document = samples.parse_json(body)
        recording = samples.from_document(query | document if isinstance(document, dict) else document).recording
        query = {key: value for key, value in document.items() if key not in _SAMPLE_KEYS} | query
    options = validated(schema, **query)
    if options.channels:
        raise InputError("channels applies to files; in a message, send only the axes that are wanted")
    changes = {name: value for name in ("sample_rate", "unit", "rpm") if (value := getattr(options, name)) is not None}
    changes |= options.facts()

    def opened(_likely_channels: list[str] | None, tachometer: str | None) -> Recording:
        if not options.scale:
            return replace(recording, **changes)
        # A channel that holds the speed is not in the sensor's counts.
        factors = [[1 if name == tachometer else options.scale] for name in recording.channels]
        return replace(recording, samples=recording.samples * factors, **changes)

    return options, Upload(opened)


def _from_file(options: Options, path: Path, wording: Wording) -> Upload:
    if options.time_zone and not options.time:
        if not (dated := date_in_name(Path("/", path.name), ZoneInfo(options.time_zone))):
            raise InputError(f"{path.name}: its name holds no date, such as 2025-03-31_1430")
        options = options.model_copy(update={"time": dated})

    def opened(likely_channels: list[str] | None, tachometer: str | None) -> Source:
        source = open_recording(
            path,
            options.sample_rate,
            options.channels,
            options.unit,
            options.scale,
            likely_channels=likely_channels,
            tachometer=options.tachometer,
            likely_tachometer=tachometer,
        )
        source = replace(source.worded(wording), **options.facts())
        return source if options.rpm is None else replace(source, rpm=options.rpm, speed=None)

    return Upload(opened, path.name)
