"""The list of recordings with its classes, one recording, and a diagnosis that stores nothing."""

from fastapi import APIRouter, Request, Response

from brinell.fields import Name, Text
from brinell.files.read import Source
from brinell.report.diagnoses import judged_stretch
from brinell.report.evidence import evidence as charts_of
from brinell_cloud.api.diagnose import judge
from brinell_cloud.api.parameters import Cloud, IdInPath, Offset, Viewer
from brinell_cloud.api.uploads import Options, Upload, with_upload
from brinell_cloud.console import evidence
from brinell_cloud.console.pages.models import model_names
from brinell_cloud.console.rendering import PAGE, render
from brinell_cloud.labelled.classes import classes
from brinell_cloud.labelled.selection import select
from brinell_cloud.labelled.suggestions import suggestions
from brinell_cloud.plant import labels, recordings
from brinell_cloud.store.documents import Scope

router = APIRouter()
_SUGGESTED = 5


@router.get("/recordings")
def recordings_page(
    request: Request,
    service: Cloud,
    _: Viewer,
    point: Text = "",
    label: Text = "",
    model: Name | None = None,
    offset: Offset = 0,
) -> Response:
    offered = model_names(service)
    selection = select(service, Scope(model=model or offered[0]))
    named, labelled = (None, False) if label == "-" else (label or None, None)
    found = recordings.listed(service.db, PAGE, offset, point=point or None, label=named, labelled=labelled)
    return render(
        request,
        "recordings",
        found=found,
        selection=selection,
        classes=classes(selection),
        model=model or offered[0],
        model_names=offered,
        suggestions=suggestions(service, _SUGGESTED),
        point=point,
        label=label,
        offset=offset,
    )


@router.get("/recordings/{key}")
def recording_page(key: IdInPath, request: Request, service: Cloud, _: Viewer, asked: evidence.Asked) -> Response:
    return render(request, "recording", labels=labels.names(service.db), shown=evidence.shown(service, key, asked, []))


@router.get("/recordings/{key}/evidence")
def recording_evidence(key: IdInPath, request: Request, service: Cloud, _: Viewer, asked: evidence.Asked) -> Response:
    return render(request, "evidence", shown=evidence.shown(service, key, asked, []), on_own_page=True)


@router.get("/diagnose")
def diagnose_page(request: Request, _: Viewer) -> Response:
    return render(request, "diagnose")


@router.post("/diagnose")
async def diagnose_file(request: Request, service: Cloud, _: Viewer) -> Response:
    """A part of a page."""

    def answer(options: Options, upload: Upload) -> Response:
        judged = judge(service, options, upload)
        opened, found = judged.opened, judged.diagnosis
        figures = charts_of(judged_stretch(opened, found) if isinstance(opened, Source) else opened, judged.place)
        return render(request, "diagnosis", name=upload.file_name, found=found, figures=figures)

    return await with_upload(request, Options, answer)
