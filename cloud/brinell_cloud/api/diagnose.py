"""Diagnosis of one recording, which stores nothing."""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from brinell.diagnosis.point import Nameplate
from brinell.diagnosis.schema import Diagnosis
from brinell.diagnosis.verdict import diagnose, diagnose_source
from brinell.errors import MisfitError
from brinell.files.read import Source
from brinell.messages.uplink import DEFAULT_MODEL
from brinell.recording import Recording
from brinell_cloud.api.parameters import PEOPLE, require
from brinell_cloud.api.uploads import Options, documented, with_upload
from brinell_cloud.errors import NotFoundError
from brinell_cloud.models import versions
from brinell_cloud.models.registry import Rollout
from brinell_cloud.plant import points
from brinell_cloud.service import Service

router = APIRouter(tags=["diagnose"])


@router.post("/diagnose", response_model=Diagnosis, openapi_extra=documented(Options))
async def diagnose_recording(request: Request) -> Response:
    """Diagnose a file, JSON samples or a binary frame."""
    require(request, *PEOPLE)
    state = request.app.state
    rollout = await state.memo.get(state.service.registry.rollout)
    answer = await with_upload(
        request,
        Options,
        lambda options, opener, _: judge(state.service, rollout, options, opener)[2].model_dump_json(),
        inline_bytes=2**16,
    )
    return Response(answer, media_type="application/json")


def judge(
    service: Service, rollout: Rollout, options: Options, opener: Callable[[list[str] | None], Source | Recording]
) -> tuple[Source | Recording, Nameplate, Diagnosis]:
    """A model that was asked for must fit. One that merely applies is left out if it does not, with a reason."""
    settings = points.get(service.db, options.point)["settings"] if options.point else {"model": DEFAULT_MODEL}
    nameplate, name, notes = options.nameplate(settings), options.model or settings["model"], []
    if options.model not in (None, "none", *rollout.active):
        raise NotFoundError(f"there is no model {options.model} with an active version")
    model = versions.loaded(service, rollout.active[name].digest) if name in rollout.active and name != "none" else None
    opened = opener(model.card.channel_names if model else None)
    try:
        if model:
            channels = len(opened.columns if isinstance(opened, Source) else opened.channels)
            model.check_fit(channels - bool(nameplate.tachometer), opened.sample_rate)
    except MisfitError as error:
        if options.model:
            raise
        model, notes = None, [f"The model was not used: {error}."]
    found = (
        diagnose_source(opened, nameplate, model=model)
        if isinstance(opened, Source)
        else diagnose(opened, nameplate, model=model)
    )
    found.point, found.reasons = options.point, found.reasons + notes
    return opened, nameplate, found
