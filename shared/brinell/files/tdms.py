"""National Instruments TDMS."""

from collections import Counter
from pathlib import Path

from nptdms import TdmsFile

from brinell.files.contents import Column, Contents


def read_tdms(path: Path) -> Contents:
    file = TdmsFile.read(path)
    channels = [channel for group in file.groups() for channel in group.channels() if channel.dtype.kind in "fiu"]
    uses = Counter(channel.name for channel in channels)
    columns = [
        Column(
            channel.name if uses[channel.name] == 1 else f"{channel.group_name}.{channel.name}",
            channel[:],
            channel.properties.get("unit_string"),
            # LabVIEW writes an increment of 1 when the data had no timing.
            round(1 / step, 6) if (step := channel.properties.get("wf_increment", 1)) != 1 else None,
        )
        for channel in channels
    ]
    return Contents(columns, rpm=float(file.properties.get("NI_CM_Speed") or 0) or None)
