"""Runs and judges the CPU's parts of the benchmark."""

import sys

from harness.tables import PEERS, Run, cpu_name, judge, show_missing, show_speeds, summarise, timed
from targets import (CPU_ALLOWANCE, CPU_AWKWARD_SPEED, CPU_BLOCK_SPEED, CPU_LINALG_COST, CPU_SHARE,
                     CPU_SWEEP_SPEED, CPU_WORST_SPEED, SERIAL_RIVAL, SERIAL_SPEED,
                     SERIAL_STEPS_SPEED, SERIES, THREADED_SPEED, THREADED_STEPS_SPEED)

CPU_LEVELS = ["O3", "O2"]


def run_cpu(programs, names, failures, _with_peers):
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
        for name in SERIES:
            summarise(run.tables.get("awkward", {}), name,
                      lambda row: row["seconds"]["loop"] / row["seconds"]["weft"])
        for table, targets, rivals in [("serial", SERIAL_SPEED, SERIAL_RIVAL),
                                       ("threaded", THREADED_SPEED, {}),
                                       ("serial steps", SERIAL_STEPS_SPEED, {}),
                                       ("threaded steps", THREADED_STEPS_SPEED, {}),
                                       ("awkward", CPU_AWKWARD_SPEED | CPU_WORST_SPEED, {})]:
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
        run.collect([sys.executable, PEERS / f"{part}_peer.py", *names])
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


def run_cpu_network(programs, names, failures, with_peers):
    run = start_serial("cpu_network", programs, names, failures, with_peers)
    return run and {
        "facts": run.facts,
        "blocks": show_speeds(run, "CPU", "cpu_network", CPU_BLOCK_SPEED, "blocks over dense"),
        "sweep": show_speeds(run, "CPU", "cpu_network", CPU_SWEEP_SPEED, "weft over its rival")}
