"""Gathers the JSON lines of the benchmark's programs, and prints them as judged tables."""

import json
import subprocess
from pathlib import Path

NO_GPU_STATUS = 77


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
            for key in record.keys() & {"seconds", "missing", "residual", "memory"}:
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


def show_missing(rows):
    missing = {}
    for name, row in rows.items():
        for peer, reason in row["missing"].items():
            missing.setdefault((peer, reason), []).append(name)
    for (peer, reason), where in missing.items():
        print(f"{peer} is missing from {', '.join(where)}: {reason}")
