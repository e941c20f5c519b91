#!/usr/bin/env python3
"""Runs the benchmark's programs, judges each row against its target, prints tables, writes JSON."""

import argparse
import fnmatch
import json
import platform
import statistics
import subprocess
import sys
from pathlib import Path

# A target of None marks a row that is shown for information.

# Percent of the device-to-device copy rate, at least.
GPU_SHARE = {"triad": 98, "chain": 98, "mixed": 97, "modcmp": 98, "bytes": 98, "broadcast": 97,
             "transpose": 95, "permute": 93, "kron": 100, "kron2": 95, "outer": 103, "stencil": 84,
             "distance": 98, "colsum": 95, "softmax": 45, "periodic": None}
GPU_MEAN_SHARE = 92
# Sums along axis 0 or 1 of a tall and a wide matrix, and along the middle axis of a cube.
AXIS_SUMS = [f"{name}_{dtype}" for dtype in ("f32", "f64")
             for name in ("tall0", "tall1", "wide0", "wide1", "middle")]
# The same percentage, for rows that are not in the mean.
GPU_LOOP_SHARE = dict.fromkeys(AXIS_SUMS, 80) | {"cg": 85}
# Time of a call over that of a bare launch, at most.
GPU_CALL_COST = {"small": 1.15, "small_dyn": 1.15}
# Speed of a replayed step over that of its launches, at least.
GPU_REPLAY_SPEED = {"replay": 3}

# Speed over that of the fastest peer, at least.
SERIAL_SPEED = {"triad": 1.0, "math": 1.0, "mixed": 1.0, "broadcast": 1.0, "transpose": 2.0,
                "kron": 1.0, "stencil": 1.0, "distance": 1.0, "colsum": 1.0,
                "small": 0.8, "small_dyn": None}
# Over that of an OpenMP loop; for the small rows, over weft's own with one thread.
THREADED_SPEED = dict.fromkeys(SERIAL_SPEED, 0.95) | {"small": 1.0, "small_dyn": None}
# weft's vector maths is Eigen's, so there the other peers are shown but do not count.
SERIAL_RIVAL = {"math": "Eigen"}
# Percent of memcpy's rate on as many threads.
CPU_SHARE = dict.fromkeys(AXIS_SUMS)
# The share of its target that a CPU row must reach, since timings there are noisy.
CPU_ALLOWANCE = 0.95

CPU_LEVELS = ["O3", "O2"]
NO_GPU_STATUS = 77
ROWS = {"cpu": [*SERIAL_SPEED, *CPU_SHARE],
        "gpu": [*GPU_SHARE, *GPU_LOOP_SHARE, *GPU_CALL_COST, *GPU_REPLAY_SPEED]}


class Run:
    """What the programs of one part reported: facts, and a record for each table and row."""

    def __init__(self, failures):
        self.facts, self.tables, self.failures = {}, {}, failures

    def collect(self, command):
        """Runs a program and merges its JSON lines. False if it found no GPU."""
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        for line in done.stdout.splitlines():
            record = json.loads(line)
            if "fact" in record:
                self.facts[record["fact"]] = record["value"]
                continue
            row = self.tables.setdefault(record["table"], {}).setdefault(
                record["row"], {"seconds": {}, "missing": {}})
            row["seconds"].update(record.get("seconds", {}))
            row["missing"].update(record.get("missing", {}))
            row.update({key: record[key] for key in ("bytes", "wrong") if record.get(key)})
        if done.returncode not in (0, NO_GPU_STATUS):
            self.failures.append(f"{Path(command[0]).name} ended with status {done.returncode}")
        return done.returncode != NO_GPU_STATUS

    def rows(self, table, targets):
        """The rows that weft ran, in the order of `targets`, each now holding its target."""
        found = self.tables.get(table, {})
        rows = {name: found[name] for name in targets
                if name in found and ("weft" in found[name]["seconds"] or "wrong" in found[name])}
        for name, row in rows.items():
            row["target"] = targets[name]
        return rows

    def show(self, label, title, rows, cell, score_heading=None):
        """Prints judged rows, where `cell(row, peer)` is a figure, and notes their failures."""
        if not rows:
            return
        peers = list(dict.fromkeys(peer for row in rows.values()
                                   for peer in [*row["seconds"], *row["missing"]]))
        lines = [["row", *peers, *([score_heading] if score_heading else []), "target", ""]]
        for name, row in rows.items():
            cells = [cell(row, peer) if peer in row["seconds"] else "-" for peer in peers]
            if score_heading:
                cells.append(f"{row['score']:.2f}" if "score" in row else "-")
            verdict = {True: "met", False: "MISSED", None: ""}[row.get("met")]
            if "wrong" in row:
                verdict = f"WRONG ({row['wrong']})"
            if "wrong" in row or row.get("met") is False:
                self.failures.append(f"{label} {name}: {verdict}")
            lines.append([name, *cells, str(row["target"] or "-"), verdict])
        widths = [max(map(len, column)) for column in zip(*lines)]
        print(f"\n{label}: {title}")
        for name, *cells, verdict in lines:
            figures = "  ".join(text.rjust(width) for text, width in zip(cells, widths[1:]))
            print(f"{name.ljust(widths[0])}  {figures}  {verdict}".rstrip())

    def heading(self):
        return "\n" + "; ".join(f"{name}: {value}" for name, value in self.facts.items())


def timed(rows):
    return {name: row for name, row in rows.items() if "wrong" not in row}


def judge(row, score, meets):
    row["score"] = score
    row["met"] = None if row["target"] is None else meets(score, row["target"])


def microseconds(row, peer):
    return f"{1e6 * row['seconds'][peer]:.2f}"


def cpu_name():
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def run_cpu(programs, names, failures):
    report = {}
    for level in CPU_LEVELS:
        program = programs / f"bench_cpu_{level}"
        if not program.exists():
            failures.append(f"{program} is not built: build the target 'bench'")
            continue
        run = Run(failures)
        run.facts["CPU"] = cpu_name()
        run.collect([program, *names])
        if not report:
            print(run.heading() + "; -march=native, peers at -O3")
        report[level] = {"facts": run.facts}
        for table, targets, rivals in [("serial", SERIAL_SPEED, SERIAL_RIVAL),
                                       ("threaded", THREADED_SPEED, {})]:
            rows = report[level][table] = run.rows(table, targets)
            for name, row in timed(rows).items():
                seconds = row["seconds"]
                best = min(time for peer, time in seconds.items()
                           if peer != "weft" and peer == rivals.get(name, peer))
                judge(row, best / seconds["weft"], lambda got, want: got >= CPU_ALLOWANCE * want)
            run.show(f"CPU -{level} {table}", "milliseconds, and weft's speed over its rival's",
                     rows, lambda row, peer: f"{1e3 * row['seconds'][peer]:.3g}", "speed")
        for table in ("serial sums", "threaded sums"):
            rows = report[level][table] = run.rows(table, CPU_SHARE)
            for row in timed(rows).values():
                judge(row, 100 * row["seconds"]["memcpy"] / row["seconds"]["weft"],
                      lambda got, want: got >= CPU_ALLOWANCE * want)
            run.show(f"CPU -{level} {table}", "GB/s, and weft's percent of memcpy's rate", rows,
                     lambda row, peer: f"{1e-9 * row['bytes'] / row['seconds'][peer]:.1f}",
                     "percent")
    return report


def mean_row(rows):
    """The geometric mean of the rows with targets, as a row of one byte."""
    judged = [rows.get(name) for name, target in GPU_SHARE.items() if target is not None]
    if None in judged:
        return {}
    seconds = {
        peer: statistics.geometric_mean(row["seconds"][peer] / row["bytes"] for row in judged)
        for peer in judged[0]["seconds"] if all(peer in row["seconds"] for row in judged)}
    return {"geometric mean": {"bytes": 1, "seconds": seconds, "missing": {},
                               "target": GPU_MEAN_SHARE}}


def run_gpu(programs, names, failures, with_peers):
    program, run = programs / "bench_gpu", Run(failures)
    if not program.exists():
        print(f"\nGPU: skipped, since {program} is not built")
        return None
    if not run.collect([program, *names]):
        print("\nGPU: skipped, since there is no GPU")
        return None
    copy = run.tables.get("gpu", {}).get("copy")
    if copy is None:
        return None
    if with_peers:
        run.collect([sys.executable, Path(__file__).with_name("gpu_peers.py"), *names])
    print(run.heading())
    copy_rate = copy["bytes"] / copy["seconds"]["memcpy"]

    shares = run.rows("gpu", GPU_SHARE)
    shares |= mean_row(timed(shares))
    loops = run.rows("gpu", GPU_LOOP_SHARE)
    for rows in (shares, loops):
        for row in timed(rows).values():
            row["percent"] = {peer: 100 * row["bytes"] / time / copy_rate
                              for peer, time in row["seconds"].items()}
            judge(row, row["percent"]["weft"], lambda got, want: got >= want)
        run.show("GPU", f"percent of the copy rate, {copy_rate / 1e9:,.0f} GB/s", rows,
                 lambda row, peer: f"{row['percent'][peer]:.1f}" if "percent" in row else "-")

    calls = run.rows("gpu", GPU_CALL_COST)
    for row in timed(calls).values():
        judge(row, row["seconds"]["weft"] / row["seconds"]["bare"], lambda got, want: got <= want)
    run.show("GPU", "microseconds a call, and weft's time over a bare launch's", calls,
             microseconds, "cost")

    replays = run.rows("gpu", GPU_REPLAY_SPEED)
    for row in timed(replays).values():
        judge(row, row["seconds"]["launched"] / row["seconds"]["weft"],
              lambda got, want: got >= want)
    run.show("GPU", "microseconds a step, and weft's replay's speed over its launches'", replays,
             microseconds, "speed")

    missing = {}
    for name, row in (shares | loops | calls).items():
        for peer, reason in row["missing"].items():
            missing.setdefault((peer, reason), []).append(name)
    for (peer, reason), where in missing.items():
        print(f"{peer} is missing from {', '.join(where)}: {reason}")
    return {"facts": run.facts, "copy_bytes_a_second": copy_rate, "share": shares, "loop": loops,
            "call": calls, "replay": replays}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="CMake's build directory")
    parser.add_argument("--only", choices=list(ROWS))
    parser.add_argument("--no-peers", action="store_true", help="leave out PyTorch, CuPy and JAX")
    parser.add_argument("--rows", type=lambda text: text.split(","),
                        help="names or patterns, such as triad,kron or '*_f32'")
    parser.add_argument("--json", type=Path, help="default: BUILD/bench.json")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    if not options.build.is_dir():
        parser.error(f"{options.build} is not a directory")

    parts = [options.only] if options.only else list(ROWS)
    known = list(dict.fromkeys(name for part in parts for name in ROWS[part]))
    patterns = options.rows or known
    if unknown := [each for each in patterns if not fnmatch.filter(known, each)]:
        parser.error(f"there is no row {unknown[0]!r}; the rows are {', '.join(known)}")
    wanted = {name for each in patterns for name in fnmatch.filter(known, each)}
    names = {part: [name for name in ROWS[part] if name in wanted] for part in parts}

    programs, failures, report = options.build.resolve() / "bench", [], {}
    if names.get("cpu"):
        report["cpu"] = run_cpu(programs, names["cpu"], failures)
    if names.get("gpu"):
        report["gpu"] = run_gpu(programs, names["gpu"], failures, not options.no_peers)
    if not any(report.values()):
        failures.append("nothing was measured")

    path = options.json or options.build / "bench.json"
    path.write_text(json.dumps(report | {"failures": failures}, indent=1) + "\n")
    print(f"\nWrote {path}")
    print("Failed: " + "; ".join(failures) if failures else "Every row that ran met its target.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
