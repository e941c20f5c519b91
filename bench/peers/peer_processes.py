"""Runs the GPU's peers in processes of their own, and prints their JSON lines for run.py.

They compile and check side by side under a shared file lock, and time alone under an exclusive
one. A row that cannot be measured is reported with the reason.
"""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

TIME_LIMIT_SECONDS = 180


def emit(**record):
    print(json.dumps(record), flush=True)


def describe(failure):
    return f"{type(failure).__name__}: {' '.join(str(failure).split())[:200]}"


def report_rows(table, peer, measure):
    """Emits `measure(name)` for each row on the command line, or why the peer lacks it."""
    for name in sys.argv[1:]:
        try:
            figures = measure(name)
        except Exception as failure:  # PyTorch's errors share no narrower base
            figures = {"missing": {peer: describe(failure)}}
        emit(table=table, row=name, **figures)


def take_turns(table, peer, names, lock_path, prepare, measure, release=lambda: None):
    """In a worker: calls `prepare(name)` beside the others, then emits `measure(name, prepared)`
    alone. `release` follows each call."""
    # Never closed: the lock must outlast the teardown of this process's GPU context.
    lock = os.open(lock_path, os.O_RDWR)

    def each_row(rows, step):
        for name in rows:
            try:
                result = step(name)
            except Exception as failure:  # the libraries' errors share no narrower base
                emit(table=table, row=name, missing={peer: describe(failure)})
            else:
                yield name, result
            release()

    fcntl.flock(lock, fcntl.LOCK_SH)
    prepared = dict(each_row(names, prepare))
    fcntl.flock(lock, fcntl.LOCK_UN)
    fcntl.flock(lock, fcntl.LOCK_EX)
    for name, figures in each_row(prepared, lambda name: measure(name, prepared[name])):
        emit(table=table, row=name, **figures)


def supervise(table, command, peer, names, lock_path):
    """A worker's records, and one for each row that it did not reach."""
    try:
        done = subprocess.run([sys.executable, *command, *names, "--worker", peer, lock_path],
                              capture_output=True, timeout=TIME_LIMIT_SECONDS)
        output = done.stdout
        complaints = done.stderr.decode(errors="replace").strip().splitlines()
        reason = complaints[-1] if complaints else f"exit status {done.returncode}"
    except subprocess.TimeoutExpired as late:
        output, reason = late.stdout or b"", f"not finished in {TIME_LIMIT_SECONDS} s"
    records = [json.loads(line) for line in output.splitlines()
               if line.startswith((b'{"fact"', b'{"table"'))]
    reached = {record.get("row") for record in records}
    return records + [{"table": table, "row": name, "missing": {peer: reason}}
                      for name in names if name not in reached]


def deal_out(table, command, processes, names):
    """Shares the rows among `processes[peer]` workers of each peer. A worker is the script and the
    arguments of `command`, followed by `ROW... --worker PEER LOCK`."""
    jobs = [(peer, names[first::count])
            for peer, count in processes.items() for first in range(min(count, len(names)))]
    with tempfile.NamedTemporaryFile() as lock, ThreadPoolExecutor(sum(processes.values())) as pool:
        for records in pool.map(lambda job: supervise(table, command, *job, lock.name), jobs):
            for record in records:
                emit(**record)
