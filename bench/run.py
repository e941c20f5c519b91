#!/usr/bin/env python3
"""Runs the benchmark's programs, judges each row against its target, prints tables, writes JSON."""

import argparse
import fnmatch
import json
import platform
import statistics
import sys
from pathlib import Path

from scaling import MPI_COST, run_mpi
from tables import Run, judge, microseconds, show_missing, timed

# A target of None marks a row that is shown for information.

# Percent of the device-to-device copy rate, at least.
GPU_SHARE = {"triad": 98, "chain": 98, "mixed": 97, "modcmp": 98, "bytes": 98, "broadcast": 97,
             "transpose": 95, "permute": 93, "kron": 100, "kron2": 95, "outer": 103, "stencil": 92,
             "distance": 98, "colsum": 95, "softmax": 45}
GPU_MEAN_SHARE = 92
# Sums along axis 0 or 1 of a tall and a wide matrix, and along the middle axis of a cube.
AXIS_SUMS = [f"{name}_{dtype}" for dtype in ("f32", "f64")
             for name in ("tall0", "tall1", "wide0", "wide1", "middle")]
# The same percentage, for rows that are not in the mean.
GPU_LOOP_SHARE = dict.fromkeys(AXIS_SUMS, 80) | {"cg": 85}
# Rows that are many seeded cases, and are judged by the median and the worst of them.
SERIES = ["permutations_f64", "permutations_f32"]
AWKWARD = ["odd_broadcast", "odd_transpose", "misaligned", "column_major", "last3", "last3_turned",
           "middle", "dyn_rank", "periodic", "periodic7", "kron_three", "kron_127", "kron_3"]
GPU_AWKWARD_SHARE = (dict.fromkeys([*AWKWARD, *SERIES], 85)
                     | {"rank24": 60, "stencil5": 92, "stencil27": 70, "stencil27_rings": 70})
GPU_WORST_SHARE = {f"{name}_worst": 60 for name in SERIES}
# Time of a call over that of a bare launch, at most.
GPU_CALL_COST = {"small": 1.15, "small_dyn": 1.15}
# Speed of a replayed step over that of its launches, at least.
GPU_REPLAY_SPEED = {"replay": 3}
# Time of a product over that of a bare cuBLAS call, at most.
GPU_MATMUL_COST = {"matmul_128": 1.10, "matmul_128_dyn": 1.10, "matmul_128_f32": 1.10,
                   "matmul_4096": 1.02, "matmul_4096_f32": 1.02}
# Speed over PyTorch's, at least.
GPU_LINALG_SPEED = dict.fromkeys(
    [*(f"{name}_{n}" for name in ("svd", "qr", "eigh", "solve") for n in (64, 256, 1024, 2048)),
     "svd_graded_256", "svd_graded_1024"], 1.0)
# A residual counts as equal to PyTorch's up to this factor, since their random inputs differ.
RESIDUAL_ALLOWANCE = 3

# Speed of the dense two-site Hamiltonian over PyTorch's, at least.
GPU_NETWORK_SPEED = {"dense_64": 8, "dense_256": 3, "dense_1024": 1.1}
# Speed of the same with U(1) blocks over weft's dense one, at least.
GPU_BLOCK_SPEED = {"blocks_128": None, "blocks_512": None, "blocks_2048": 3}
CPU_BLOCK_SPEED = {"blocks_32": None, "blocks_128": 1, "blocks_256": 1, "blocks_512": 1}
# Speed of a DMRG sweep over that of the faster peer, at least.
CPU_SWEEP_SPEED = {"sweep": 2}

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
# Time over that of bare Eigen, at most.
CPU_LINALG_COST = {f"{name}_{n}": 1.05 for name in ("matmul", "solve", "qr", "svd", "eigh")
                   for n in (64, 256, 1024)}
# The share of its target that a CPU row must reach, since timings there are noisy.
CPU_ALLOWANCE = 0.95

CPU_LEVELS = ["O3", "O2"]
ROWS = {"cpu": [*SERIAL_SPEED, *CPU_SHARE],
        "cpu_linalg": [*CPU_LINALG_COST],
        "cpu_network": [*CPU_BLOCK_SPEED, *CPU_SWEEP_SPEED],
        "mpi": [*MPI_COST],
        "gpu": [*GPU_SHARE, *GPU_AWKWARD_SHARE, *GPU_LOOP_SHARE, *GPU_CALL_COST,
                *GPU_REPLAY_SPEED],
        "gpu_linalg": [*GPU_MATMUL_COST, *GPU_LINALG_SPEED],
        "gpu_network": [*GPU_NETWORK_SPEED, *GPU_BLOCK_SPEED]}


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


def start_serial(part, programs, names, failures, with_peers):
    """What the one-thread program of a part and its peers report, or None if it is not built."""
    program, run = programs / f"bench_{part}", Run(failures)
    if not program.exists():
        failures.append(f"{program} is not built: build the target 'bench'")
        return None
    run.facts["CPU"] = cpu_name()
    run.collect([program, *names])
    if with_peers:
        run.collect([sys.executable, Path(__file__).with_name(f"{part}_peer.py"), *names])
    print(run.heading() + "; -O3 -march=native, one thread")
    return run


def run_cpu_linalg(programs, names, failures, with_peers):
    run = start_serial("cpu_linalg", programs, names, failures, with_peers)
    if run is None:
        return None
    rows = run.rows("cpu_linalg", CPU_LINALG_COST)
    for row in timed(rows).values():
        judge(row, row["seconds"]["weft"] / row["seconds"]["Eigen"], lambda got, want: got <= want)
    run.show("CPU", "milliseconds, and weft's time over bare Eigen's", rows,
             lambda row, peer: f"{1e3 * row['seconds'][peer]:.4g}", "cost")
    show_missing(rows)
    return {"facts": run.facts, "rows": rows}


def show_speeds(run, label, table, targets, title):
    """Judges and prints rows by weft's speed over that of their fastest other contender."""
    rows = run.rows(table, targets)
    for row in timed(rows).values():
        if others := [time for peer, time in row["seconds"].items() if peer != "weft"]:
            judge(row, min(others) / row["seconds"]["weft"], lambda got, want: got >= want)
    run.show(label, f"milliseconds, and the speed of {title}", rows,
             lambda row, peer: f"{1e3 * row['seconds'][peer]:.4g}", "speed")
    show_missing(rows)
    return rows


def run_cpu_network(programs, names, failures, with_peers):
    run = start_serial("cpu_network", programs, names, failures, with_peers)
    return run and {
        "facts": run.facts,
        "blocks": show_speeds(run, "CPU", "cpu_network", CPU_BLOCK_SPEED, "blocks over dense"),
        "sweep": show_speeds(run, "CPU", "cpu_network", CPU_SWEEP_SPEED, "weft over its rival")}


def mean_row(rows):
    """The geometric mean of the headline rows, as a row of one byte."""
    judged = [rows.get(name) for name in GPU_SHARE]
    if None in judged:
        return {}
    seconds = {
        peer: statistics.geometric_mean(row["seconds"][peer] / row["bytes"] for row in judged)
        for peer in judged[0]["seconds"] if all(peer in row["seconds"] for row in judged)}
    return {"geometric mean": {"bytes": 1, "seconds": seconds, "missing": {},
                               "target": GPU_MEAN_SHARE}}


def summarise(table, name):
    """Adds the rows `name` and `name_worst` for the cases `name/SEED`. Of two in the middle, the
    median is the slower, and one wrong case makes it wrong."""
    cases = {key: row for key, row in table.items() if key.startswith(f"{name}/")}
    if wrong := [row for row in cases.values() if "wrong" in row]:
        table[name] = wrong[0]
    elif cases:
        ranked = sorted(({"case": key} | row for key, row in cases.items()),
                        key=lambda row: row["bytes"] / row["seconds"]["weft"])
        table[name], table[f"{name}_worst"] = ranked[(len(ranked) - 1) // 2], ranked[0]


def start_gpu(programs, names, failures):
    """What the GPU's program reports on the rows, or None if it cannot run."""
    program, run = programs / "bench_gpu", Run(failures)
    if not program.exists():
        print(f"\nGPU: skipped, since {program} is not built")
        return None
    if not run.collect([program, *names]):
        print("\nGPU: skipped, since there is no GPU")
        return None
    return run


def run_gpu(programs, names, failures, with_peers):
    run = start_gpu(programs, names, failures)
    if run is None:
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
    for name in SERIES:
        summarise(run.tables["gpu"], name)
    awkward = run.rows("gpu", GPU_AWKWARD_SHARE | GPU_WORST_SHARE)
    loops = run.rows("gpu", GPU_LOOP_SHARE)
    for rows in (shares, awkward, loops):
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

    show_missing(shares | awkward | loops | calls)
    return {"facts": run.facts, "copy_bytes_a_second": copy_rate, "share": shares,
            "awkward": awkward, "loop": loops, "call": calls, "replay": replays}


def run_gpu_linalg(programs, names, failures, with_peers):
    run = start_gpu(programs, names, failures)
    if run is None:
        return None
    factorisations = run.rows("linalg", GPU_LINALG_SPEED)
    if with_peers and factorisations:
        peer = Path(__file__).with_name("gpu_linalg_peer.py")
        run.collect([sys.executable, peer, *factorisations])
    print(run.heading())

    products = run.rows("linalg", GPU_MATMUL_COST)
    for row in timed(products).values():
        judge(row, row["seconds"]["weft"] / row["seconds"]["cuBLAS"], lambda got, want: got <= want)
    run.show("GPU", "microseconds a product, and weft's time over a bare call's", products,
             microseconds, "cost")

    for row in timed(factorisations).values():
        seconds, residual = row["seconds"], row["residual"]
        if "torch" in seconds:
            judge(row, seconds["torch"] / seconds["weft"], lambda got, want: got >= want)
            row["met"] &= residual["weft"] <= RESIDUAL_ALLOWANCE * residual["torch"]
    run.show("GPU", "milliseconds (residual), and weft's speed over PyTorch's", factorisations,
             lambda row, peer: f"{1e3 * row['seconds'][peer]:.3f} ({row['residual'][peer]:.1e})",
             "speed")
    show_missing(factorisations)
    return {"facts": run.facts, "matmul": products, "factorisations": factorisations}


def run_gpu_network(programs, names, failures, with_peers):
    run = start_gpu(programs, names, failures)
    if run is None:
        return None
    if with_peers and (dense := run.rows("network", GPU_NETWORK_SPEED)):
        run.collect([sys.executable, Path(__file__).with_name("gpu_network_peer.py"), *dense])
    print(run.heading())
    return {"facts": run.facts,
            "dense": show_speeds(run, "GPU", "network", GPU_NETWORK_SPEED, "weft over PyTorch"),
            "blocks": show_speeds(run, "GPU", "network", GPU_BLOCK_SPEED, "blocks over dense")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="CMake's build directory")
    parser.add_argument("--only", choices=list(ROWS))
    parser.add_argument("--no-peers", action="store_true", help="leave out the peers in Python")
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
    for part, run_part in [("cpu_linalg", run_cpu_linalg), ("cpu_network", run_cpu_network),
                           ("mpi", run_mpi), ("gpu", run_gpu), ("gpu_linalg", run_gpu_linalg),
                           ("gpu_network", run_gpu_network)]:
        if names.get(part):
            report[part] = run_part(programs, names[part], failures, not options.no_peers)
    if not any(report.values()):
        failures.append("nothing was measured")

    path = options.json or options.build / "bench.json"
    path.write_text(json.dumps(report | {"failures": failures}, indent=1) + "\n")
    print(f"\nWrote {path}")
    print("Failed: " + "; ".join(failures) if failures else "Every row that ran met its target.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
