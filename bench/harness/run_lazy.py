"""Runs and judges the GPU's models with every intermediate lazy."""

from harness.run_gpu import start_gpu
from harness.run_models import compare_checksums
from harness.tables import judge, microseconds, timed
from targets import GPU_LAZY_COST


def run_gpu_lazy(programs, names, failures, _with_peers):
    run = start_gpu(programs, names, failures)
    if run is None:
        return None
    print(run.heading())
    found = run.tables.get("models", {})
    rows = {name: found[name] | {"target": GPU_LAZY_COST[name]} for name in names if name in found}
    for name, row in rows.items():
        compare_checksums(name, row)
    for row in timed(rows).values():
        seconds = row["seconds"]
        judge(row, seconds["lazy"] / seconds["by hand"], lambda got, want: got <= want)
    run.show("GPU", "microseconds a step, and the lazy form's time over that with eval by hand",
             rows, microseconds, "cost")
    return {"facts": run.facts, "rows": rows}
