"""Diagnosis of one recording, which stores nothing."""

from dataclasses import dataclass
from typing import get_args

from fastapi import APIRouter, Request

from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import examine
from brinell.diagnosis.witnesses import Fitting, Witnesses
from brinell.files.read import Source
from brinell.machine.place import Place
from brinell.messages.desired import DEFAULT_MODEL
from brinell.models.runtime import Model
from brinell.recording import Recording
from brinell_cloud.api.parameters import Cloud, Viewer
from brinell_cloud.api.uploads import Options, Upload, documented, with_upload
from brinell_cloud.models import versions
from brinell_cloud.plant import points
from brinell_cloud.service import Service

router = APIRouter(tags=["diagnose"])


@dataclass(frozen=True)
class JudgedUpload:
    opened: Source | Recording
    place: Place
    diagnosis: Diagnosis
    model: Model | None


@router.post("/diagnose", response_model=Diagnosis, openapi_extra=documented(Options))
async def diagnose_recording(request: Request, service: Cloud, _: Viewer) -> Diagnosis:
    """Diagnose a file, JSON samples or a binary frame."""
    return await with_upload(request, Options, lambda options, upload: judge(service, options, upload).diagnosis)


def judge(service: Service, options: Options, upload: Upload) -> JudgedUpload:
    """What was asked for must fit. What merely applies need not: an upload may be from another instrument."""
    point = points.get(service.db, options.point) if options.point else None
    place = options.place(point.place if point else Place())
    model = versions.chosen(service, options.model, point.model if point else DEFAULT_MODEL)
    opened = upload.open(model.card.channel_names if model else None, place.nameplate.tachometer)
    asked_for = frozenset(name for name in get_args(Fitting) if getattr(options, name))
    examined = examine(opened, Witnesses(place, model, must_fit=asked_for))
    examined.diagnosis.point = options.point
    return JudgedUpload(opened, examined.place, examined.diagnosis, model)
