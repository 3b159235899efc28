"""Draws docs/pictures/speed.svg from the first table of docs/performance.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
LEFT, WIDTH, ROW, TOP, MOST = 150, 520, 15, 48, 4
VFX, PEER = "#1f77d0", "#e08a1e"


def x_of(ratio):
    return LEFT + WIDTH * math.log(max(ratio, 1), MOST)


def text(x, y, words, anchor="middle", color="#333"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{color}">{words}</text>'


def main():
    page = (DOCS / "performance.md").read_text()
    found = re.findall(r"(?m)^\| ([\w.-]+) \| ([\d.]+) \| ([\d.]+) \| [\d.]+ \| ([\d.]+) \|", page)
    rows = [(name, float(a) / float(limit), float(b) / float(limit)) for name, limit, a, b in found]
    rows = [row for row in rows if max(row[1:]) <= MOST]
    height, parts = TOP + ROW * len(rows) + 8, []
    for ratio in (1, 1.5, 2, 3, 4):
        parts.append(f'<path d="M{x_of(ratio):.0f} {TOP - 8}V{height}" stroke="#ddd"/>')
        parts.append(text(x_of(ratio), TOP - 12, f"{ratio}x"))
    for number, (name, *ratios) in enumerate(rows):
        y, (ours, peer) = TOP + ROW * number + 4, map(x_of, ratios)
        parts.append(text(LEFT - 10, y + 4, name, "end"))
        parts.append(f'<path d="M{ours:.0f} {y}H{peer:.0f}" stroke="#bbb"/>')
        for x, color in ((peer, PEER), (ours, VFX)):
            parts.append(f'<circle cx="{x:.0f}" cy="{y}" r="4" fill="{color}"/>')
    parts += [
        text(LEFT, 16, "Time over the limit. Further left is faster.", "start"),
        text(LEFT + WIDTH - 110, 16, "\u25cf vfx", "end", VFX),
        text(LEFT + WIDTH, 16, "\u25cf fastest peer", "end", PEER),
    ]
    (DOCS / "pictures" / "speed.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 20}" height="{height}" '
        'font-family="sans-serif" font-size="11">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join([*parts, "</svg>\n"]),
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
