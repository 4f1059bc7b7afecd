"""What a recording is judged by, and whether that fits it."""

from dataclasses import dataclass, field, replace
from typing import Literal

from brinell.baseline.ranges import Baseline
from brinell.diagnosis.look import Earlier
from brinell.errors import InputError, MisfitError
from brinell.files.contents import find_channel
from brinell.findings import Unchecked
from brinell.machine.place import Place
from brinell.measure.average import Average
from brinell.models.runtime import Model

Fitting = Literal["tachometer", "axes", "model"]


@dataclass(frozen=True)
class Witnesses:
    place: Place = field(default_factory=Place)
    model: Model | None = None
    baseline: Baseline | None = None
    is_learning: bool = False
    """The caller will teach the baseline what the recording offers, so the diagnosis counts it in."""
    recording_id: str | None = None
    average: Average | None = None
    """Of the point's recordings so far, for a caller that keeps one."""
    usual_temperature: float | None = None
    must_fit: frozenset[Fitting] = frozenset({"tachometer"})
    """A recording that does not fit one of these is an error. The others are then left out, with a reason."""
    earlier: Earlier = field(default_factory=Earlier)


def fit(witnesses: Witnesses, channels: tuple[str, ...], sample_rate: float) -> tuple[Witnesses, list[Unchecked]]:
    """Those that fit a recording with these channels, and why the others do not."""
    place, model, left_out = witnesses.place, witnesses.model, []
    if tachometer := place.nameplate.tachometer:
        try:
            find_channel(channels, tachometer)
        except InputError:
            if "tachometer" in witnesses.must_fit:
                raise
            place = place.with_nameplate(tachometer=None)
            why = "The point has a tachometer channel, and this recording lacks it."
            left_out.append(Unchecked(check="tachometer", why=why))
    count = len(channels) - bool(place.nameplate.tachometer)
    if (axes := place.nameplate.axes) and len(axes) != count:
        cause = f"has {len(axes)} letter(s), and the recording has {count} channel(s) of vibration"
        if "axes" in witnesses.must_fit:
            raise InputError(f"`axes` {cause}")
        place = place.with_nameplate(axes=None)
        left_out.append(Unchecked(check="axes", why=f"The directions were not used: axes {cause}."))
    if model:
        try:
            model.check_fit(count, sample_rate)
        except MisfitError as error:
            if "model" in witnesses.must_fit:
                raise
            left_out.append(unheard(model, error))
            model = None
    return replace(witnesses, place=place, model=model) if left_out else witnesses, left_out


def unheard(model: Model, cause: InputError) -> Unchecked:
    return Unchecked(check="model", why=f"The model was not used: {cause}.", modes=sorted(model.card.modes))
