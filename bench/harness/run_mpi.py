"""Runs the MPI program on growing numbers of ranks, judges it, and models a thousand."""

import os

from harness.tables import Run, judge, timed
from targets import MPI_COST

RANK_COUNTS = [1, 2, 4, 8, 16]
# What a rank may hold beyond its block, its halos and their buffers: the plan and MPI's requests.
SPARE_BYTES = 1 << 20

# The model's assumptions, which nothing here has measured.
MODEL_PARTS = 10
LATENCY = 2e-6
BYTES_A_SECOND_A_RANK = 25e9 / 16
MODEL_EDGES = {"strong": 512 / MODEL_PARTS, "weak": 256}


def show_model(seconds_a_cell):
    """A step is its cells at the measured rate, and 26 messages that overlap nothing."""
    print(f"\nA model, not a measurement, for {MODEL_PARTS**3} ranks:")
    model = {}
    for name, edge in MODEL_EDGES.items():
        compute = edge**3 * seconds_a_cell
        network = 26 * LATENCY + 8 * ((edge + 2) ** 3 - edge**3) / BYTES_A_SECOND_A_RANK
        model[name] = {"seconds": compute + network, "efficiency": compute / (compute + network)}
        print(f"{name}: {1e3 * (compute + network):.3g} ms a step, "
              f"{model[name]['efficiency']:.0%} of it off the network")
    return model


def run_mpi(programs, names, failures, _with_peers):
    program, launcher = programs / "bench_mpi", programs / "mpiexec.txt"
    if not program.exists():
        print(f"\nMPI: skipped, since {program} is not built")
        return None
    run = Run(failures)
    counts = [count for count in RANK_COUNTS if count <= len(os.sched_getaffinity(0))]
    for count in counts:
        run.collect([*launcher.read_text().split(";"), str(count), program, *names])
    print(run.heading() + "; -O3 -march=native, one thread a rank")

    rows = run.rows("mpi", {f"{name}/{count}": MPI_COST[name] for name in names for count in counts})
    for name, row in timed(rows).items():
        seconds, memory = row["seconds"], row["memory"]
        cost = seconds["weft"] / min(seconds["by hand"], seconds["by hand, overlapped"])
        judge(row, cost, lambda got, want: got <= want)
        if memory["held"] > memory["allowed"] + SPARE_BYTES:
            failures.append(f"MPI {name}: a rank holds {memory['held']:.0f} bytes")
    run.show("MPI", "milliseconds a step on row/ranks, and weft's time over the hand-written",
             rows, lambda row, peer: f"{1e3 * row['seconds'][peer]:.4g}", "cost")
    for name, row in timed(rows).items():
        print(f"{name}: a rank holds {row['memory']['held'] / 2**20:.2f} MiB; its block, halos "
              f"and their buffers are {row['memory']['allowed'] / 2**20:.2f}")

    report = {"facts": run.facts, "rows": rows}
    if widest := timed(rows).get(f"weak/{counts[-1]}"):
        report["model"] = show_model(widest["seconds"]["weft"] / MODEL_EDGES["weak"] ** 3)
    return report
