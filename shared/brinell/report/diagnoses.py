"""The page that `brinell diagnose --report` writes."""

from dataclasses import dataclass

from brinell.diagnosis.schema import Diagnosis
from brinell.errors import InputError
from brinell.files.read import Source
from brinell.machine.place import Place
from brinell.recording import Recording
from brinell.report.evidence import Overlay, evidence
from brinell.report.figures import Figure
from brinell.report.pages import environment

MAX_FILES = 100


@dataclass(frozen=True)
class _Section:
    source: Source
    bearing: str
    diagnosis: Diagnosis
    figures: list[Figure]


class DiagnosisPage:
    def __init__(self, files: int, baseline: Source | None) -> None:
        """The start of ``baseline`` is laid over each file's spectra."""
        if files > MAX_FILES:
            raise InputError(
                f"a report takes up to {MAX_FILES} files, not {files}; use --csv to find those worth a look"
            )
        self.sections: list[_Section] = []
        self._baseline = baseline

    def add(self, source: Source, place: Place, found: Diagnosis) -> None:
        shown, overlays = judged_stretch(source, found), []
        if healthy := self._baseline:
            start, stop = healthy.longest_run  # As long as the other, so that their floors compare.
            stop = min(stop, start + round(shown.seconds * healthy.sample_rate))
            overlays = [Overlay("baseline", healthy.read(start, stop), place)]
        figures = evidence(shown, place, overlays)
        self.sections.append(_Section(source, ", ".join(place.designations.values()), found, figures))

    def render(self) -> bytes:
        return environment().get_template("diagnoses.html").render(sections=self.sections).encode(errors="replace")


def judged_stretch(source: Source, found: Diagnosis) -> Recording:
    """Of a long file, the stretch that the verdict describes."""
    start, stop = (
        (round(seconds * source.sample_rate) for seconds in found.stretch) if found.stretch else source.runs[0]
    )
    return source.read(start, stop)
