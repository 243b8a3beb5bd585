"""A seeded fuzz of our own parsers, under caps on memory and time: python fuzz.py CASES [SEED]"""

import io
import os
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
import zipfile
from pathlib import Path

import numpy as np
from rig_bags import simulated_ticks, write_ticks

from ballplate_control.controllers.factory import blueprint
from ballplate_control.controllers.policy import load_policy
from ballplate_control.errors import UserError
from ballplate_control.references.lookup import find_shape
from ballplate_control.references.shapes import References
from ballplate_control.rig import Rig
from ballplate_control.vision.camera_model import load_camera_info
from ballplate_eval.bags.recording import read_bag
from ballplate_eval.config import load_config

STORED = Path(__file__).parents[1] / "stored/format_1"
SECONDS, BYTES = 10, 3 << 30
WORDS = [
    *b"nan .inf -1 0 1e999 1e-320 99999999999999999999 null ~ true [] {} [[1]] {a:1} '' \" , ; : - \n \t # \0 \xff ---".split(
        b" "
    ),
    *(
        b"&a [*a]",
        b"*a",
        b"<<: *a",
        b"!!binary x",
        b"!!int x",
        b"!!float x",
        b"!!bool x",
        b"!!timestamp x",
        b"!!set {a}",
        b"!!map x",
    ),
    *(
        b"!!opencv-matrix x",
        b"2001-13-45",
        b"? [a]",
        b"0x",
        b"0o9",
        b"1_:2",
        b"[" * 3000,
        b"9" * 6000,
        b"1:" * 5000,
        b"x" * 200_000,
    ),
]
LENSES = [
    b"image_width: 960\nimage_height: 540\ncamera_matrix: {data: [700, 0, 480, 0, 700, 270, 0, 0, 1]}\ndistortion_model: plumb_bob\ndistortion_coefficients: !!opencv-matrix {data: [-0.2, 0.1, 0, 0, 0]}\np: [1, 0, 1, 0, 0, 1, 1, 0, 0, 0, 1, 0]\nbinning_x: 2\nroi: {x_offset: 1, width: 9, height: 9}",
    b"cam0:\n  camera_model: pinhole\n  intrinsics: [700, 700, 480, 270]\n  distortion_model: equidistant\n  distortion_coeffs: [0, 0, 0, 0]\n  resolution: [960, 540]",
    b'<?xml version="1.0"?><o><width>960</width><height>540</height><K><data>7 0 4 0 7 2 0 0 1</data></K><D><data>0 0 0 0</data></D></o>',
]
NAMED = b"controllers:\n  a: {use: pid, kp: 1}\n  b: {use: residual, base: a, policy: p}\ndomains: {d: {lag_s: [0, 1]}}\ntraining: {inputs: [tilt]}"


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        tokens = list(re.finditer(rb"[\w.]+|\[[^][]*\]", data[:20_000]))
        start = rng.randrange(len(data) + 1)
        start, end = (
            rng.choice(tokens).span()
            if tokens and rng.random() < 0.7
            else (start, start + rng.choice([0, 1, 9, len(data)]))
        )
        data[start:end] = rng.choice(
            [
                rng.choice(WORDS),
                rng.choice(WORDS),
                rng.randbytes(end - start if end - start < 10 else 0),
            ]
        )
    return bytes(data)


def waypoints(folder, rng):
    start = rng.choice([(STORED / "path.csv").read_bytes(), b"x_mm;y_mm;z\n0;0;1\n5,5;9;1\n0;0;1"])
    (folder / "a.csv").write_bytes(mutated(start, rng))
    preview = References(find_shape(str(folder / "a.csv"), RIG.plate), [0]).preview(np.zeros(1))
    assert np.isfinite([preview.position, preview.velocity]).all()


def settings(folder, rng):
    start = rng.choice(
        [
            (STORED / "settings.yaml").read_bytes(),
            (STORED / "identified.yaml").read_bytes(),
            NAMED,
            PROTOCOL,
        ]
    )
    (folder / "a.yaml").write_bytes(mutated(start, rng))
    load_config(folder / "a.yaml")


def calibration(folder, rng):
    (folder / "a.yaml").write_bytes(mutated(rng.choice(LENSES), rng))
    load_camera_info(folder / "a.yaml", rng.random() < 0.3).project(np.array([0.1, 0.1, 1]))


def journal(folder, rng):
    head, _, body = JOURNAL.partition(b"\n")
    parts = (mutated(head, rng), body) if rng.random() < 0.5 else (head, mutated(body, rng))
    (folder / "unfinished.journal").write_bytes(b"\n".join(parts))
    read_bag(folder)


def policy(folder, rng):
    data = (STORED / "policy.npz").read_bytes()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(folder / "a.npz", "w") as new:
        victim = rng.choice([*old.namelist(), "the JSON", "the JSON", "the archive"])
        for name in old.namelist():
            content = old.read(name)
            if name == victim:
                content = mutated(content[:128], rng) + content[128:]
            elif (name, victim) == ("info.npy", "the JSON"):
                np.save(
                    file := io.BytesIO(),
                    np.array(mutated(np.load(io.BytesIO(content)).item()[:], rng)),
                )
                content = file.getvalue()
            new.writestr(name, content)
    if victim == "the archive":
        (folder / "a.npz").write_bytes(mutated(data, rng))
    blueprint("residual", RIG, load_policy(folder / "a.npz"))


def hang(*_):
    traceback.print_stack()
    os._exit(2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bag = write_ticks(Path(scratch, "bag"), simulated_ticks("hold", 1))
        bag.sync()
        RIG, JOURNAL = Rig(), (bag.path / "unfinished.journal").read_bytes()
        bag.close()
    PROTOCOL = re.sub(rb" *#.*", b"", (STORED / "protocol.yaml").read_bytes())
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    signal.signal(signal.SIGPROF, hang)
    warnings.simplefilter("error", RuntimeWarning)
    cases, first, faults = int(sys.argv[1]), int("".join(sys.argv[2:]) or 0), {}
    for parser in (waypoints, settings, calibration, journal, policy):
        read = 0
        for seed in range(first, first + cases):
            folder = Path(tempfile.mkdtemp())
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            try:
                parser(folder, random.Random(seed))
                read += 1
            except UserError:
                pass
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                faults.setdefault(
                    (parser.__name__, place.filename, place.lineno), f"seed {seed}: {error!r:.200}"
                )
            shutil.rmtree(folder)
        print(f"{parser.__name__}: {read} of {cases} read")
    sys.exit("\n".join(f"{place} {fault}" for place, fault in faults.items()) or None)
