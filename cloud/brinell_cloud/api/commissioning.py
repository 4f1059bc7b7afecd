"""The spreadsheet of points, and the catalogue of bearings."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse

from brinell.fields import Text
from brinell.machine import matches
from brinell_cloud.api import schemas
from brinell_cloud.api.parameters import Cloud, Limit, Offset, Operator, Viewer
from brinell_cloud.api.uploads import on_disk
from brinell_cloud.commissioning import sheet
from brinell_cloud.commissioning.merge import Outcome, merge

router = APIRouter(tags=["machines"])
_ERRORS_IN_A_SENTENCE = 10


@router.post("/machines/import", response_model=Outcome)
def import_machines(file: UploadFile, service: Cloud, caller: Operator, preview: bool = False) -> Any:
    """A CSV or xlsx with a row for each point. With a mistake in any row, nothing changes, and `errors` lists them."""
    with on_disk(file) as path:
        outcome = merge(service.db, sheet.read(path), caller.name, is_preview=preview)
    if not outcome.errors or preview:
        return outcome
    first = "; ".join(f"row {error.row}: {error.message}" for error in outcome.errors[:_ERRORS_IN_A_SENTENCE])
    detail = f"nothing was imported, as {len(outcome.errors)} row(s) have a mistake; {first}"
    return JSONResponse({"detail": detail, "errors": jsonable_encoder(outcome.errors)}, 422)


@router.get("/machines/export", response_class=Response)
def export_machines(service: Cloud, _: Viewer) -> Response:
    """The CSV that `import` takes."""
    headers = {"Content-Disposition": 'attachment; filename="points.csv"'}
    return Response(sheet.export(service.db), 200, headers, "text/csv")


@router.get("/bearings", response_model=schemas.Page[matches.Listed])
def search_bearings(
    _: Viewer,
    name: Text = "",
    order: Annotated[float | None, Query(gt=0, le=1000)] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    """By a name or the start of one, and by an `order` at which one of its parts is struck."""
    found = matches.search(name, order)
    return {"items": found[offset : offset + limit], "total": len(found)}
