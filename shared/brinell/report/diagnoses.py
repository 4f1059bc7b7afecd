"""The page that `brinell diagnose --report` writes."""

from dataclasses import dataclass

from brinell.diagnosis.schema import Diagnosis
from brinell.errors import InputError
from brinell.files.read import Source
from brinell.machine.place import Place
from brinell.recording import Recording
from brinell.report.evidence import evidence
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
    def __init__(self, files: int) -> None:
        if files > MAX_FILES:
            raise InputError(
                f"a report takes up to {MAX_FILES} files, not {files}; use --csv to find those worth a look"
            )
        self.sections: list[_Section] = []

    def add(self, source: Source, place: Place, found: Diagnosis) -> None:
        figures = evidence(judged_stretch(source, found), place)
        self.sections.append(_Section(source, ", ".join(place.designations.values()), found, figures))

    def render(self) -> bytes:
        return environment().get_template("diagnoses.html").render(sections=self.sections).encode(errors="replace")


def judged_stretch(source: Source, found: Diagnosis) -> Recording:
    """Of a long file, the stretch that the verdict describes."""
    start, stop = (
        (round(seconds * source.sample_rate) for seconds in found.stretch) if found.stretch else source.runs[0]
    )
    return source.read(start, stop)
