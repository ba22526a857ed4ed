"""`learn`, with no hint, on games that it was not developed on.

    python -m benchmarks.learn_unseen OUT [NAME...]

Each game's log, config and report go to OUT. A config that is called proven then plays further seeds, and
OUT/NAME.png shows their last frames beside their returns, to compare by eye.

The games are Debian packages of the same name. Qt and GTK games also need matchbox-window-manager.
"""

import argparse
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

import cv2
import gymnasium
import numpy as np

import rewarderd.client  # noqa: F401 (registers the environments)

GAMES = ["asylum", "blockout2", "cavezofphear", "crack-attack", "epiphany", "gnome-breakout", "gnome-nibbles"]
GAMES += ["heroes", "kblocks", "kbounce", "koules", "overgod", "pathological", "quadrapassel"]
GAMES += ["seahorse-adventures", "starfighter", "toppler", "whichwayisup", "wizznic", "zaz"]
PROGRAMS = {"cavezofphear": "phear", "epiphany": "epiphany-game"}  # where the package has another name
SEEDS, MOST_STEPS = (9001, 9002), 4000
LOOKS_BACK = (40, 10, 3, 1)  # steps before `done`


def play(name, out):
    """How further seeds end, in words."""
    rows, ends, flags = [], [], ["--speed", "max"]
    with gymnasium.make(
        "rewarderd/Local-v0", game=out / name, lockstep=True, frame_skip=4, flags=flags
    ) as env:
        for seed in SEEDS:
            frames, total = deque([env.reset(seed=seed)[0]], max(LOOKS_BACK)), 0
            env.action_space.seed(seed)
            for _ in range(MOST_STEPS):
                pixels, reward, terminated, truncated, info = env.step(env.action_space.sample())
                frames.append(pixels.copy())
                total += reward
                if terminated or truncated:
                    break
            ends.append(f"{total:g}{' (unended)' * (not terminated)}{' (unconfirmed)' * info['unconfirmed']}")
            rows.append(np.hstack([frames[max(-back, -len(frames))] for back in LOOKS_BACK]))
    cv2.imwrite(str(out / f"{name}.png"), np.vstack(rows)[..., ::-1])
    return f"returns {', '.join(ends)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=GAMES)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        command = [sys.executable, "-m", "rewarderd", "learn", "--out", args.out / name]
        command += ["--", PROGRAMS.get(name, name)]
        began, log = time.monotonic(), args.out / f"{name}.log"
        with log.open("w") as file:
            status = subprocess.run(command, stdout=file, stderr=file, check=False).returncode
        took = f"{name}: exit {status} after {time.monotonic() - began:.0f} s"
        print(
            took, log.read_text().splitlines()[-1] if status else play(name, args.out), sep="; ", flush=True
        )


if __name__ == "__main__":
    main()
