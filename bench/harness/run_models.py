"""Runs and judges the GPU's scientific models: as written, as point functions, and in peers."""

import math
import statistics
import sys

from harness.run_gpu import start_gpu
from harness.tables import PEERS, judge, microseconds, show_missing, timed
from targets import (CHECKSUM_TOLERANCE, FLOAT_CHECKSUM_TOLERANCE, FLOAT_MODELS,
                     GPU_ITERATED_SPEED, GPU_MODEL_SPEED)

FORMS = {"written": "as written", "point": "as point functions"}


def compare_checksums(name, row):
    """Makes the row wrong unless all its checksums agree."""
    is_float = name.rpartition("_")[0] in FLOAT_MODELS
    tolerance = FLOAT_CHECKSUM_TOLERANCE if is_float else CHECKSUM_TOLERANCE
    sums = {who: float(value) for who, value in row.get("checksum", {}).items()}
    if not all(math.isclose(a, b, rel_tol=tolerance) for a in sums.values() for b in sums.values()):
        row["wrong"] = "checksums " + ", ".join(f"{who} {each:.12g}" for who, each in sums.items())


def add_speeds(row):
    """Gives each of weft's forms its speed over the fastest peer, and judges the point function."""
    seconds = row["seconds"]
    if peers := [time for who, time in seconds.items() if who not in [*FORMS, "iterated"]]:
        row["speed"] = {form: min(peers) / seconds[form] for form in FORMS if form in seconds}
        if "point" in seconds:
            judge(row, row["speed"]["point"], lambda got, want: got >= want)


def iterated_rows(rows):
    """For each model that also ran through `iterate`, that beside the fastest peer."""
    found = {}
    for name, target in GPU_ITERATED_SPEED.items():
        if "point" in rows.get(name, {}).get("speed", {}):
            seconds = rows[name]["seconds"]
            peer = rows[name]["speed"]["point"] * seconds["point"]
            found[name] = {"seconds": {"iterated": seconds["iterated"], "fastest peer": peer},
                           "missing": {}, "target": target}
            judge(found[name], peer / seconds["iterated"], lambda got, want: got >= want)
    return found


def cell(row, who):
    speed = row.get("speed", {}).get(who)
    return microseconds(row, who) + (f" ({speed:.2f})" if speed and who == "written" else "")


def mean_speeds(rows):
    """Geometric means over all rows, and over those that have both forms."""
    speeds = [row["speed"] for row in rows.values() if row.get("speed")]
    both = [each for each in speeds if len(each) == len(FORMS)]
    groups = [("written", [each for each in speeds if "written" in each]),
              ("written", both), ("point", both)]
    return {f"{FORMS[form]}, {len(group)} rows": statistics.geometric_mean(s[form] for s in group)
            for form, group in groups if group}


def run_gpu_models(programs, names, failures, with_peers):
    run = start_gpu(programs, names, failures)
    if run is None:
        return None
    if with_peers:
        run.collect([sys.executable, PEERS / "gpu_models_peers.py", *names])
    print(run.heading())

    found = run.tables.get("models", {})
    rows = {name: found[name] | {"target": GPU_MODEL_SPEED[name]}
            for name in names if name in found}
    for name, row in rows.items():
        compare_checksums(name, row)
    for row in timed(rows).values():
        add_speeds(row)
    run.show("GPU", "microseconds a step (speed as written), and the point function's speed, over "
             "the fastest peer's", rows, cell, "speed")
    iterated = iterated_rows(rows)
    run.show("GPU", "microseconds a step, and the speed of iterate over the fastest peer's",
             iterated, microseconds, "speed")
    means = mean_speeds(rows)
    for title, mean in means.items():
        print(f"Geometric mean of the speed {title}: {mean:.2f}")
    show_missing(rows)
    return {"facts": run.facts, "rows": rows, "iterated": iterated, "mean_speed": means}
