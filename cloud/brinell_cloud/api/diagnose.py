"""Diagnosis of one recording, which stores nothing."""

from dataclasses import dataclass

from fastapi import APIRouter, Request

from brinell.diagnosis.evidence import without_absent_tachometer
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import diagnose, diagnose_source
from brinell.errors import MisfitError
from brinell.files.read import Source
from brinell.machine.nameplate import Nameplate
from brinell.messages.uplink import DEFAULT_MODEL
from brinell.recording import Recording
from brinell_cloud.api.parameters import Cloud, Viewer
from brinell_cloud.api.uploads import Options, Upload, documented, with_upload
from brinell_cloud.errors import NotFoundError
from brinell_cloud.models import versions
from brinell_cloud.plant import points
from brinell_cloud.service import Service

router = APIRouter(tags=["diagnose"])


@dataclass(frozen=True)
class JudgedUpload:
    opened: Source | Recording
    nameplate: Nameplate
    diagnosis: Diagnosis


@router.post("/diagnose", response_model=Diagnosis, openapi_extra=documented(Options))
async def diagnose_recording(request: Request, service: Cloud, _: Viewer) -> Diagnosis:
    """Diagnose a file, JSON samples or a binary frame."""
    return await with_upload(request, Options, lambda options, upload: judge(service, options, upload).diagnosis)


def judge(service: Service, options: Options, upload: Upload) -> JudgedUpload:
    """A model that was asked for must fit. One that merely applies is left out if it does not, with a reason."""
    settings = points.get(service.db, options.point)["settings"] if options.point else {"model": DEFAULT_MODEL}
    nameplate, name, notes = options.nameplate(settings), options.model or settings["model"], []
    active = service.registry.rollout().active
    if options.model not in (None, "none", *active):
        raise NotFoundError(f"there is no model {options.model} with an active version")
    model = versions.loaded(service, active[name].digest) if name in active and name != "none" else None
    opened = upload.open(model.card.channel_names if model else None, nameplate.tachometer)
    if nameplate.tachometer and not options.tachometer:  # An upload may come from another instrument than the point's.
        nameplate = without_absent_tachometer(nameplate, opened.channels)
        notes += [] if nameplate.tachometer else ["The point has a tachometer channel, and this recording lacks it."]
    try:
        if model:
            model.check_fit(len(opened.channels) - bool(nameplate.tachometer), opened.sample_rate)
    except MisfitError as error:
        if options.model:
            raise
        model = None
        notes.append(f"The model was not used: {error}.")
    found = (
        diagnose_source(opened, nameplate, model=model)
        if isinstance(opened, Source)
        else diagnose(opened, nameplate, model=model)
    )
    found.point, found.reasons = options.point, found.reasons + notes
    return JudgedUpload(opened, nameplate, found)
