"""What the checks of the examples share: running a program, and a check's own command line."""

import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77


def run_example(program, **options):
    """The finished run, which has succeeded. Without the GPU that it needs, the check is skipped."""
    command = [program, *(f"--{name}={value}" for name, value in options.items())]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if options["device"] == "gpu" and "no usable GPU" in run.stderr:
        print(run.stderr, end="")
        sys.exit(SKIPPED)
    if run.returncode != 0:
        sys.exit(f"{command} failed: {run.stderr}")
    return run


def run_check(main, usage):
    """Exits with the status of `main(program, device, scratch directory)`."""
    if len(sys.argv) != 3:
        sys.exit(usage)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(*sys.argv[1:], Path(scratch)))
