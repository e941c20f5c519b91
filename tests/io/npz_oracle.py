"""Writes, with NumPy, the archives that npz.cpp loads: sound ones, and ones that lie."""

import io
import os
import struct
import sys
import threading
import warnings
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np

MIB = 2**20
ARRAYS = {
    "grid": np.arange(12.0).reshape(3, 4),
    "large": np.arange(67 * 71 * 73).reshape(67, 71, 73).astype(">i4", order="F"),
    "time": 0.5,
    "none": np.zeros((0, 3), np.float32),
    "title": "weft",
    "σ/x y": np.array([1 + 2j], np.complex64),
    # Its bytes are those of the record that ends an archive.
    "decoy": np.array([0x06054B50, 0, 0, 0]),
}


def to_pipe(save, path, arrays):
    """Without seeking, each member's sizes and checksum follow its data."""
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        drain = threading.Thread(target=lambda: path.write_bytes(source.read()))
        drain.start()
        with open(writing, "wb") as sink:
            save(sink, **arrays)
        drain.join()


def write_forms(directory, arrays):
    """The same arrays in every form."""
    for kind, save in ("plain", np.savez), ("compressed", np.savez_compressed):
        save(directory / f"{kind}.npz", **arrays)
        save(directory / f"{kind}-reversed.npz", **dict(reversed(arrays.items())))
        save(directory / f"{kind}-extra.npz", np.array([None]), **arrays, more=[1])
        to_pipe(save, directory / f"{kind}-piped.npz", arrays)
        # The records of an archive over 4 GiB.
        with mock.patch("zipfile.ZIP64_LIMIT", 0):
            save(directory / f"{kind}-zip64.npz", **arrays)
        save(directory / f"{kind}-commented.npz", **arrays)
        with zipfile.ZipFile(directory / f"{kind}-commented.npz", "a") as archive:
            archive.comment = b"a run of Tuesday's"
            archive.writestr("notes/", "")
            archive.writestr("notes/read me.txt", "not an array")


def npy(shape, data):
    """A header for bytes of this shape, and any data."""
    out = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        out, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return out.getvalue() + data


def write_faulty(directory):
    def archive_of(name, content, declared=None, method=zipfile.ZIP_DEFLATED):
        path = directory / f"{name}.npz"
        with zipfile.ZipFile(path, "w", method) as archive:
            with archive.open("a.npy", "w", force_zip64=True) as member:
                member.write(content)
            entry = archive.getinfo("a.npy")
            if declared is not None:
                entry.file_size = len(npy((declared,), b"")) + declared
        # The member's own header tells the same lie as the directory.
        with path.open("r+b") as file:
            file.write(entry.FileHeader(zip64=True))

    archive_of("inflates", npy((8,), bytes(200 * MIB)), 8)
    archive_of("long", npy((8,), bytes(8 * MIB)))
    archive_of("short", npy((2**40,), bytes(8)))
    archive_of("impossible", npy((2**40,), bytes(8)), 2**40)
    archive_of("impossible-plain", npy((2**40,), bytes(8)), 2**40, zipfile.ZIP_STORED)
    archive_of("possible", npy((900 * MIB,), np.random.default_rng(1).bytes(MIB)), 900 * MIB)
    archive_of("bzip2", npy((8,), bytes(8)), method=zipfile.ZIP_BZIP2)
    with warnings.catch_warnings(), zipfile.ZipFile(directory / "twice.npz", "w") as archive:
        warnings.simplefilter("ignore")
        for name in "aab":
            archive.writestr(f"{name}.npy", npy((1,), b"\7"))

    # Directories whose entries all point at one member. A comment hides the count from a glance.
    for name, count, length, comment in (
        ("million", 1_000_000, 1, b""), ("commented", 65_536, 1, b"!"), ("wordy", 300, 60_000, b""),
    ):
        out = io.BytesIO()
        np.savez(out, **{"a" * length: 1})
        small = out.getvalue()
        first, last = small.index(b"PK\1\2"), small.index(b"PK\5\6")
        entries = small[first:last] * count
        end = b"PK\6\6" + struct.pack("<QHH8xQQQQ", 44, 45, 45, count, count, len(entries), first)
        end += b"PK\6\7" + struct.pack("<4xQI", first + len(entries), 1)
        end += b"PK\5\6" + bytes(4) + b"\xff" * 12 + struct.pack("<H", len(comment)) + comment
        (directory / f"members-{name}.npz").write_bytes(small[:first] + entries + end)


def main(path):
    """Fills a directory with samples; or, given an archive, writes it again beside it."""
    if path.is_file():
        write_forms(path.parent, dict(np.load(path)))
        return
    write_forms(path, ARRAYS)
    write_faulty(path)
    np.savez(path / "empty.npz")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
