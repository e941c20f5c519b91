"""Gathers the JSON lines of the benchmark's programs, and prints them as judged tables."""

import json
import os
import platform
import subprocess
from pathlib import Path

# The scripts that time other libraries.
PEERS = Path(__file__).resolve().parent.parent / "peers"

NO_GPU_STATUS = 77


class Run:
    """What the programs of one part reported: facts, and a record for each table and row."""

    def __init__(self, failures):
        self.facts, self.tables, self.failures = {}, {}, failures

    def collect(self, command, **environment):
        """Runs a program and merges its JSON lines. False if it found no GPU."""
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True,
                              env=os.environ | environment)
        for line in done.stdout.splitlines():
            record = json.loads(line)
            if "fact" in record:
                self.facts[record["fact"]] = record["value"]
                continue
            row = self.tables.setdefault(record["table"], {}).setdefault(
                record["row"], {"seconds": {}, "missing": {}})
            for key in record.keys() & {"seconds", "missing", "residual", "memory", "checksum"}:
                row.setdefault(key, {}).update(record[key])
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
            target = "-" if row["target"] is None else str(row["target"])
            lines.append([name, *cells, target, verdict])
        widths = [max(map(len, column)) for column in zip(*lines)]
        print(f"\n{label}: {title}")
        for name, *cells, verdict in lines:
            figures = "  ".join(text.rjust(width) for text, width in zip(cells, widths[1:]))
            print(f"{name.ljust(widths[0])}  {figures}  {verdict}".rstrip())

    def heading(self):
        return "\n" + "; ".join(f"{name}: {value}" for name, value in self.facts.items())


def cpu_name():
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def timed(rows):
    return {name: row for name, row in rows.items() if "wrong" not in row}


def judge(row, score, meets):
    row["score"] = score
    row["met"] = None if row["target"] is None else meets(score, row["target"])


def summarise(table, name, speed):
    """Adds the rows `name` and `name_worst` for the cases `name/SEED`, by `speed(case)`. Of two in
    the middle, the median is the slower, and one wrong case makes it wrong."""
    cases = {key: row for key, row in table.items() if key.startswith(f"{name}/")}
    if wrong := [row for row in cases.values() if "wrong" in row]:
        table[name] = wrong[0]
    elif cases:
        ranked = sorted(({"case": key} | row for key, row in cases.items()), key=speed)
        table[name], table[f"{name}_worst"] = ranked[(len(ranked) - 1) // 2], ranked[0]


def microseconds(row, peer):
    return f"{1e6 * row['seconds'][peer]:.2f}"


def show_missing(rows):
    missing = {}
    for name, row in rows.items():
        for peer, reason in row["missing"].items():
            missing.setdefault((peer, reason), []).append(name)
    for (peer, reason), where in missing.items():
        print(f"{peer} is missing from {', '.join(where)}: {reason}")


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
