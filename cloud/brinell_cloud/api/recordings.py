"""Recordings and their labels."""

import tempfile
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse, StreamingResponse
from starlette.background import BackgroundTask

from brinell.diagnosis.schema import Diagnosis
from brinell.fields import Id, Name, Text
from brinell.files.read import Source
from brinell.measure.speed import as_judged, is_speed_reported
from brinell.messages.desired import DEFAULT_MODEL
from brinell.modes import LabelFault
from brinell.recording import Recording
from brinell_cloud.api import schemas
from brinell_cloud.api.diagnose import JudgedUpload, judge
from brinell_cloud.api.parameters import Cloud, IdInPath, Limit, Offset, Operator, Viewer
from brinell_cloud.api.uploads import Options, Upload, documented, with_upload
from brinell_cloud.labelled.classes import LabelClass, classes
from brinell_cloud.labelled.export import export_labelled
from brinell_cloud.labelled.selection import select
from brinell_cloud.labelled.suggestions import suggestions
from brinell_cloud.models import versions
from brinell_cloud.plant import corrections, labels, points, recordings, routes
from brinell_cloud.store.documents import LabelChanges, Scope

router = APIRouter(prefix="/recordings", tags=["recordings"])


class NewRecording(Options):
    label: Text | None = None
    fault: LabelFault | None = None
    specimen: Text | None = None
    condition: Text | None = None


class ClassChanges(schemas.Body):
    label: Text
    name: Text | None = None
    """A new one. With that of another label, it joins that class."""
    fault: LabelFault | None = None


@router.post("", status_code=201, response_model=schemas.Recording, openapi_extra=documented(NewRecording))
async def add_recording(request: Request, service: Cloud, caller: Operator) -> Any:
    """Diagnose a recording and keep it, with its label if one is given.

    With a `time`, for a `point` that has no gateway, it makes a reading and alarms as a gateway's recording does.
    The same samples with another speed, bearing, class, unit or rate correct the recording that is stored.
    """

    def add(options: NewRecording, upload: Upload) -> Any:
        judged = judge(service, options, upload)
        measured, found = _kept_part(judged)
        kept = recordings.Judged(as_judged(measured, judged.place), judged.place, found)
        origin = recordings.Origin("upload", options.point, upload.file_name, options.specimen, options.condition)
        given = recordings.Labelling(options.label, options.fault, caller.name)
        new = routes.Upload(kept, origin, given, is_speed_reported(measured, judged.place))
        corrections.take_second_try(service, new, _stated(options, upload, new), judged.model)
        if options.point and measured.time and routes.is_on_a_route(service.db, options.point):
            return routes.add(service, new, judged.model)
        return recordings.add(service, kept, origin, given)

    return await with_upload(request, NewRecording, add)


def _stated(options: Options, upload: Upload, new: routes.Upload) -> set[str]:
    """The facts that the caller gave. A program gives some within its message, and a description stands for others."""
    stated = set(options.model_dump(exclude_none=True))
    if not upload.file_name:
        stated |= {"unit", "sample_rate", *["rpm"] * new.is_speed_reported}
    return stated | {"rpm", "bearing", "machine_class"} if options.machine else stated


def _kept_part(judged: JudgedUpload) -> tuple[Recording, Diagnosis]:
    """A stored recording has no gap in time, so of a file with gaps it is the part that the verdict describes."""
    opened, found = judged.opened, judged.diagnosis
    if isinstance(opened, Source):
        rate, (begins, ends) = opened.sample_rate, found.stretch or (0, 0)
        start, stop = next(run for run in opened.runs if run[1] > round(begins * rate) or run is opened.runs[-1])
        if len(opened.runs) > 1:
            remark = f"Only the stretch from {start / rate:.1f} to {stop / rate:.1f} s of the file is stored."
            stretch = (max(begins - start / rate, 0), ends - start / rate)
            found = found.model_copy(update={"stretch": stretch, "reasons": [*found.reasons, remark]})
        opened = opened.read(start, stop)
    return opened, found


@router.get("", response_model=schemas.Page[schemas.Recording])
def list_recordings(
    service: Cloud,
    _: Viewer,
    point: Name | None = None,
    label: Text | None = None,
    labelled: bool | None = None,
    alarm: Annotated[Id | None, Query()] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    found = recordings.listed(service.db, limit, offset, labelled=labelled, point=point, label=label, alarm=alarm)
    return schemas.each(found, schemas.Recording.brief)


@router.post("/labels")
def label_recordings(body: LabelChanges, service: Cloud, caller: Operator) -> dict[str, int]:
    return {"labelled": labels.label(service.db, body, caller.name)}


@router.get("/classes")
def list_classes(service: Cloud, _: Viewer, scope: Annotated[Scope, Query()]) -> list[LabelClass]:
    """For each label: what a job with these settings would use, what it would leave out, and what it lacks."""
    return classes(select(service, scope))


@router.patch("/classes")
def change_class(body: ClassChanges, service: Cloud, caller: Operator) -> dict[str, int]:
    """Correct what a label stands for, or its name, on all its recordings."""
    return {"labelled": labels.redefine(service.db, body.label, body.name, body.fault, caller.name)}


@router.get("/suggestions", response_model=list[schemas.Suggestion])
def suggest_recordings(service: Cloud, _: Viewer, limit: Limit = 10) -> Any:
    """The unlabelled recordings that would teach the most."""
    return [
        {"recording": schemas.Recording.brief(own.recording), "why": own.why} for own in suggestions(service, limit)
    ]


@router.get("/export", response_class=StreamingResponse)
def export_recordings(service: Cloud, _: Viewer, scope: Annotated[Scope, Query()]) -> StreamingResponse:
    """Every labelled recording as a zip. Its manifest marks those that a job with these settings would leave out."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (It is closed once it has been sent.)
    export_labelled(service, select(service, scope), file)
    file.seek(0)
    headers = {"Content-Disposition": 'attachment; filename="recordings.zip"'}
    return StreamingResponse(
        iter(lambda: file.read(2**20), b""), 200, headers, "application/zip", BackgroundTask(file.close)
    )


@router.get("/{recording}", response_model=schemas.Recording)
def get_recording(recording: IdInPath, service: Cloud, _: Viewer) -> Any:
    return recordings.get(service.db, recording)


@router.patch("/{recording}", response_model=schemas.Recording)
def correct_recording(recording: IdInPath, body: corrections.Correction, service: Cloud, caller: Operator) -> Any:
    """It is judged again, with its point's model but with no baseline. Its label stays."""
    point = recordings.get(service.db, recording).point
    model = versions.chosen(service, None, points.get(service.db, point).model if point else DEFAULT_MODEL)
    return corrections.correct(service, recording, body, model, caller.name)


@router.get("/{recording}/samples", response_class=FileResponse)
def get_samples(recording: IdInPath, service: Cloud, _: Viewer) -> FileResponse:
    """As NPY: float32, (channels, samples)."""
    recordings.get(service.db, recording)
    return FileResponse(service.waveform_path(recording), filename=f"{recording}.npy")


@router.delete("/{recording}", status_code=204)
def delete_recording(recording: IdInPath, service: Cloud, caller: Operator) -> None:
    """A point that lives on dated uploads is then judged as if it had never had this one."""
    if point := recordings.delete(service, recording, caller.name):
        routes.retrace(service, point, versions.chosen(service, None, points.get(service.db, point).model))
