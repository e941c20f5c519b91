"""Runs and judges NumPy-style code on one core: the models beside NumPy, and single statements."""

from harness.run_cpu import start_serial
from harness.run_models import compare_checksums
from harness.tables import judge, show_speeds, timed
from targets import CPU_MODEL_SPEED, CPU_STATEMENT_COST


def run_cpu_programs(programs, names, failures, with_peers):
    run = start_serial("cpu_programs", programs, names, failures, with_peers)
    if run is None:
        return None
    for name, row in run.tables.get("cpu_models", {}).items():
        compare_checksums(name, row)
    models = show_speeds(run, "CPU", "cpu_models", CPU_MODEL_SPEED, "weft over NumPy")
    statements = run.rows("cpu_statements", CPU_STATEMENT_COST)
    for row in timed(statements).values():
        judge(row, row["seconds"]["weft"] / row["seconds"]["rival"], lambda got, want: got <= want)
    run.show("CPU", "milliseconds, and weft's time over its rival's", statements,
             lambda row, peer: f"{1e3 * row['seconds'][peer]:.4g}", "cost")
    return {"facts": run.facts, "models": models, "statements": statements}
