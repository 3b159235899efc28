"""Times vfx beside its limit and its peers: run.py FOOTAGE [--rounds N] [--only NAME,...] [--no-peers]

A row's limit is a plain transcode of vfx's own result, which is what a free effect would cost.
Within a round every contender of a row runs once, in turn; the figures are medians.
"""

import argparse
from fnmatch import fnmatch
from pathlib import Path

from extras import EXTRAS
from harness import WORK, Inputs, side_by_side
from rows import ASKED_FOR, ROWS


def line(name, ours, least, *peers):
    cells = [name, f"{least:.3g}", f"{ours:.3g}", f"{ours / least:.2f}", "", "", ""]
    if peers:
        best = min(peers)
        share = f"{(ours - least) / (best - least):.2f}" if best > 1.05 * least else ""
        cells[4:] = f"{best:.3g}", f"{best / ours:.2f}", share
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--only", help=f"some of, with * for any: {', '.join([*ROWS, *ASKED_FOR, *EXTRAS])}"
    )
    parser.add_argument("--no-peers", action="store_true", help="time only vfx and the limit")
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    made, rows = Inputs(arguments.footage.resolve()), ROWS | ASKED_FOR
    names = [*ROWS, *EXTRAS]
    if arguments.only:
        names = [
            n for only in arguments.only.split(",") for n in [*rows, *EXTRAS] if fnmatch(n, only)
        ]
    print("| job | limit | vfx | vfx / limit | peer | peer / vfx | share |\n" + "|---" * 7 + "|")
    for name in filter(rows.__contains__, names):
        found = rows[name](made)
        found = found[:2] if arguments.no_peers else found
        times = found if isinstance(found, tuple) else side_by_side(found, arguments.rounds)
        print(line(name, *times), flush=True)
    for name in filter(EXTRAS.__contains__, names):
        EXTRAS[name](made, arguments.rounds)


if __name__ == "__main__":
    main()
