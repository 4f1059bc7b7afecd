"""The page that `brinell diagnose --report` writes."""

from typing import Any

from brinell.diagnosis.schema import Diagnosis
from brinell.errors import InputError
from brinell.files.read import Source
from brinell.machine.nameplate import Nameplate
from brinell.report.figures import evidence
from brinell.report.pages import environment

MAX_FILES = 100


class DiagnosisPage:
    def __init__(self, files: int) -> None:
        if files > MAX_FILES:
            raise InputError(
                f"a report takes up to {MAX_FILES} files, not {files}; use --csv to find those worth a look"
            )
        self.sections: list[dict[str, Any]] = []

    def add(self, source: Source, nameplate: Nameplate, found: Diagnosis) -> None:
        """Of a long file, the stretch that the verdict describes is shown."""
        start, stop = (
            (round(seconds * source.sample_rate) for seconds in found.stretch) if found.stretch else source.runs[0]
        )
        figures = evidence(source.read(start, stop), nameplate)
        self.sections.append({"source": source, "bearing": nameplate.bearing, "diagnosis": found, "figures": figures})

    def render(self) -> bytes:
        return environment().get_template("diagnoses.html").render(sections=self.sections).encode(errors="replace")
