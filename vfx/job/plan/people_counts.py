"""Which frames a plan needs people from, and on how many of them nobody is there."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from vfx.core.errors import Diagnostics
from vfx.effects.named import people_of
from vfx.job.plan.plan import Plan
from vfx.job.plan.timing import Timing
from vfx.values.people import BodyPoint, Person


class _Need(NamedTuple):
    """One instance's use of one name."""

    label: str
    named: Person | BodyPoint
    since: Fraction  # when the person is picked
    frames: range  # of the source, on which the instance asks for them


@dataclass
class PeopleCounts:
    """For each effect's label, the frames on which it looked for people, and found nobody."""

    looked: Counter[str] = field(default_factory=Counter)
    empty: Counter[str] = field(default_factory=Counter)

    def add(self, other: "PeopleCounts") -> None:
        self.looked += other.looked
        self.empty += other.empty

    def found_nobody(self, label: str) -> bool:
        return 0 < self.looked[label] == self.empty[label]

    def report(self, diagnostics: Diagnostics) -> None:
        for label, count in self.empty.items():
            diagnostics.note(f"{label}: {nobody_in(count, self.looked[label])}")


def nobody_in(count: int, total: int) -> str:
    return f"nobody was found in {count:,} of {total:,} frame{'' if total == 1 else 's'}."


def find_people(plan: Plan, timing: Timing) -> PeopleCounts:
    """Analyse all that these frames need, and count those on which nobody is there."""
    source_people = plan.source.signals.source_people
    source_people.slack = timing.slack
    source_people.prepare(stretches(plan, timing.start, timing.last))
    looked: defaultdict[str, set[int]] = defaultdict(set)
    empty: defaultdict[str, set[int]] = defaultdict(set)
    for label, named, since, frames in _needs(plan, timing.start, timing.last):
        looked[label].update(frames)
        empty[label].update(
            frame for frame in frames if not source_people.sightings(named, since, frame)
        )
    return PeopleCounts(
        Counter({label: len(frames) for label, frames in looked.items()}),
        Counter({label: len(frames) for label, frames in empty.items() if frames}),
    )


def stretches(plan: Plan, first: Fraction, last: Fraction) -> list[range]:
    """The source's frames that must be analysed, to draw the times from `first` to `last`."""
    found = []
    for _, named, since, frames in _needs(plan, first, last):
        people = plan.source.signals.source_people.people
        # One person is followed all the way from where they were picked.
        start = frames.start if named == Person() else min(people.frame_at(since), frames.start)
        # A body point is steadied by later frames, and interpolated to the next.
        ahead = people.steadying_frames + 1 if isinstance(named, BodyPoint) else 0
        found.append(range(start, frames.stop + ahead))
    return found


def _needs(plan: Plan, first: Fraction, last: Fraction) -> Iterator[_Need]:
    source_people = plan.source.signals.source_people
    for bound in plan.effects:
        names: dict[int, set[Person | BodyPoint]] = {}  # most instances share one variant
        for index, (span, variant) in enumerate(zip(bound.spans, bound.variants, strict=True)):
            if id(variant) not in names:
                names[id(variant)] = set(people_of(variant))
            if not names[id(variant)]:
                continue
            end = span.end
            if span.start > last or (end is not None and end <= first):
                continue
            frames = source_people.frames_between(max(span.start, first), last, end)
            if plan.has_footage_effects:
                from vfx.effects.builtin.trail import Trail

                earliest = plan.retiming.earliest(max(span.start, first))
                if isinstance(variant, Trail):
                    earliest -= variant.parsed.length_in(span)
                frames = range(source_people.frame_at(earliest), frames.stop)
            for named in names[id(variant)]:
                wanted = frames
                if isinstance(named, BodyPoint) and not variant.parsed.follow:
                    at_start = Fraction(plan.retiming.moment(span.start).time)
                    wanted = source_people.frames_between(at_start, at_start)
                since = bound.picked_at(named, index, plan.retiming)
                yield _Need(bound.label, named, since, wanted)
