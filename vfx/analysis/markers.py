"""The times in editing programs' lists of markers.

Each reader returns the text of every marker's time, or nothing if the lines are not of its kind.
"""

import re
from typing import NamedTuple

_TIMECODE = r"\d\d[:;]\d\d[:;]\d\d[:;]\d{2,3}"
_EDL_EVENT = re.compile(rf"\d+\s.*?(?:{_TIMECODE}\s+){{2}}({_TIMECODE})\s+{_TIMECODE}\s*$")
_AUDACITY_LABEL = re.compile(r"(-?\d+(?:[.,]\d+)?)\t-?\d+(?:[.,]\d+)?(?:\t|\s*$)")


class Line(NamedTuple):
    """A line of a file, or a part of one, with the line's number."""

    number: int
    text: str


def edl_times(lines: list[Line]) -> list[Line]:
    """Read an edit decision list, in which an event's third timecode is its place on the timeline."""
    drop_frame = any(re.match(r"FCM:\s*DROP", line.text) for line in lines)
    times = []
    for number, line in lines:
        if event := _EDL_EVENT.match(line[:200]):
            timecode = event[1]
            if drop_frame:
                timecode = f"{timecode[:8]};{timecode[9:]}"
            times.append(Line(number, timecode))
    return times


def audacity_times(lines: list[Line]) -> list[Line]:
    """Read Audacity's labels, which each have a start, an end and a name."""
    times = []
    for number, line in lines:
        if line.startswith("\\"):  # the frequencies of the label above
            continue
        label = _AUDACITY_LABEL.match(line)
        if not label:
            return []
        times.append(Line(number, label[1].replace(",", ".")))
    return times
