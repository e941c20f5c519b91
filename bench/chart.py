#!/usr/bin/env python3
"""Draws the GPU's time steps, headline rows and awkward rows from the benchmark's JSON, as SVG."""

import argparse
import json
import math
import sys
from pathlib import Path
from xml.sax.saxutils import escape

WIDTH, MARGIN = 860, 16
# Where the row names end, the scale starts and ends, and the two columns of figures end.
NAMES, ZERO, FULL, OURS, RIVAL = 180, 190, 640, 735, WIDTH - MARGIN
ROW, BAR = 30, 10

# The chart paints its own background, so it is legible whichever scheme the page has.
STYLE = """
svg { font: 12px system-ui, sans-serif }
text, .ink { fill: #1f2328 } .page { fill: #ffffff } .band { fill: #f3f5f7 }
.grid { stroke: #d1d9e0 } .target { stroke: #1f2328; stroke-width: 2 }
.met { fill: #0969da } .missed { fill: #cf222e }
.peer { fill: none; stroke: #59636e; stroke-width: 1.3 }
.title { font-size: 15px } .title, .bold { font-weight: 600 }
@media (prefers-color-scheme: dark) {
  text, .ink { fill: #e6edf3 } .page { fill: #0d1117 } .band { fill: #171c24 }
  .grid { stroke: #3d444d } .target { stroke: #e6edf3 }
  .met { fill: #4493f8 } .missed { fill: #ff7b72 } .peer { stroke: #b7bdc8 }
}
"""
# Each peer's name and marker, as a path around its point. Shapes tell them apart without colour.
PEERS = {"CUB": ("CUB by hand", "m-3.5-3.5h7v7h-7z"),
         "torch": ("PyTorch", "m0-4 4 7h-8z"),
         "compiled": ("torch.compile", "m0-4.5 4.5 4.5-4.5 4.5-4.5-4.5z"),
         "CuPy": ("CuPy", "m-3.5-3.5 7 7m0-7-7 7"),
         "JAX": ("JAX", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
         "loop": ("loop of map", "m-4 0h8m-4-4v8")}
# Each panel's title, the percent between its ticks, and the percent that a target of 1 means.
PANELS = {"steps": ("Time steps by iterate", 100, 100), "share": ("Single statements", 20, 1),
          "awkward": ("Awkward shapes and stencils", 20, 1)}


def text(x, y, words, style="", anchor="start"):
    return (f'<text x="{x:.1f}" y="{y}" class="{style}" text-anchor="{anchor}">'
            f'{escape(words)}</text>')


def box(x, y, width, height, style):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height}" class="{style}"/>'


def upright(x, top, height, style):
    return f'<path d="M{x:.1f} {top}v{height}" class="{style}"/>'


def marker(x, y, peer):
    return f'<path d="M{x:.1f} {y}{PEERS[peer][1]}" class="peer"/>'


def legend(y):
    keys = [(lambda x: box(x - 6, y - 9, 12, BAR, "met"), "weft"),
            (lambda x: box(x - 6, y - 9, 12, BAR, "missed"), "weft, under target"),
            (lambda x: upright(x, y - 11, 14, "target"), "target"),
            *((lambda x, peer=peer: marker(x, y - 4, peer), name)
              for peer, (name, _) in PEERS.items())]
    x = MARGIN + 6
    for draw, name in keys:
        yield draw(x) + text(x + 11, y, name)
        x += 33 + 6.5 * len(name)


def draw_row(name, row, top, place, unit):
    line = top + ROW // 2 + 4
    yield text(NAMES, line, name, anchor="end")
    if "wrong" in row:
        yield text(ZERO + 4, line, f"wrong result ({row['wrong']})", "missed bold")
        return
    ours, missed = row["percent"]["weft"], row["met"] is False
    peers = {peer: share for peer, share in row["percent"].items() if peer in PEERS}
    yield box(ZERO, top + 4, place(ours) - ZERO, BAR, "missed" if missed else "met")
    yield from (marker(place(share), top + ROW - 8, peer) for peer, share in peers.items())
    if row["target"] is not None:
        yield upright(place(unit * row["target"]), top + 1, BAR + 6, "target")
    best = max(peers.values(), default=0)
    if missed:
        yield text(OURS, line, f"missed {ours:.1f}", "missed bold", "end")
    else:
        yield text(OURS, line, f"{ours:.1f}", "bold" if ours > best else "", "end")
    if peers:
        words = f"{'ahead ' if best > ours else ''}{best:.1f}"
        yield text(RIVAL, line, words, "bold" if best > ours else "", "end")


def draw_panel(rows, top, title, tick, unit):
    """Its rows start one row below `top`."""
    shares = [share for row in rows.values() for share in row.get("percent", {}).values()]
    most = tick * math.ceil(max([100, *shares]) / tick)

    def place(percent):
        return ZERO + (FULL - ZERO) * percent / most

    yield text(MARGIN, top + ROW - 8, title, "bold")
    yield text(OURS, top + ROW - 8, "weft", anchor="end")
    yield text(RIVAL, top + ROW - 8, "best peer", anchor="end")
    for at in range(0, len(rows), 2):
        yield box(MARGIN - 6, top + (at + 1) * ROW, WIDTH - 2 * (MARGIN - 6), ROW, "band")
    for percent in range(0, most + 1, tick):
        yield upright(place(percent), top + ROW, len(rows) * ROW, "grid")
        if percent > 0:
            yield text(place(percent), top + ROW - 8, f"{percent}%", anchor="middle")
    for at, (name, row) in enumerate(rows.items(), 1):
        yield from draw_row(name, row, top + at * ROW, place, unit)


def chart(gpu):
    title = (f"Fewest bytes over time, as a share of the copy rate: {gpu['facts']['GPU']}, "
             f"{gpu['copy_bytes_a_second'] / 1e9:,.0f} GB/s")
    parts, top = [text(MARGIN, ROW, title, "title"), *legend(2 * ROW - 4)], 2 * ROW + 4
    for key, panel in PANELS.items():
        if rows := gpu.get(key):
            parts += draw_panel(rows, top, *panel)
            top += (len(rows) + 1) * ROW + MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {top}" '
        'role="img">', f"<title>{escape(title)}</title>", f"<style>{STYLE}</style>",
        box(0, 0, WIDTH, top, "page"), *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="what run.py wrote")
    parser.add_argument("svg", type=Path, help="the file to write")
    options = parser.parse_args()
    try:
        gpu = json.loads(options.json.read_text()).get("gpu") or {}
        if not any(gpu.get(key) for key in PANELS):
            sys.exit(f"{options.json} has none of the GPU's rows that the chart shows")
        options.svg.write_text(chart(gpu))
    except (OSError, json.JSONDecodeError) as failure:
        sys.exit(f"{parser.prog}: {failure}")


if __name__ == "__main__":
    main()
