import contextlib
import os
import resource
import signal
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rewarderd.backends.native.backend import NativeBackend
from rewarderd.backends.native.frame_timing import FrameTiming
from rewarderd.backends.native.run import Run
from rewarderd.model.keys import KeyEvent, PointerEvent, keysym
from rewarderd.model.spec import Launch
from rewarderd.system.child import CleanExit
from tests.kit import sparks

MILLISECOND = 10**6


def running(*command, seed=1, size=(480, 360), **launch):
    return contextlib.closing(Run(Launch(tuple(map(str, command)), **launch), size, seed))


def to_the_end(run):
    while not run.has_ended:
        run.run_frame(10)


@pytest.mark.parametrize("room", [0, 1000])  # not for the first file; not for the clock
def test_a_start_on_a_full_disk_leaves_no_folder(tmp_path, monkeypatch, room):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="too large"), contextlib.ExitStack() as undo:
        undo.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        running("true")
    assert list(tmp_path.iterdir()) == []


def test_a_display_that_exits_with_status_0_is_not_the_game_exiting():
    run = Run(Launch(("sleep", "1000000")), (64, 64), 1)
    os.kill(run._server_pid, signal.SIGTERM)
    to_the_end(run)
    outcome = run.close()
    assert outcome.startswith("Xvfb exited with status 0") and not isinstance(outcome, CleanExit)


@pytest.mark.parametrize(
    ("inside", "ending"),
    [
        (["true"], "status 0"),
        (["true && true"], "status 0"),
        (["false"], "status 1"),
        (["sh", "-c", "kill -KILL $$"], "status 137"),
        (["sh", "-c", "kill -KILL $PPID"], "before the program inside it"),
    ],
)
def test_a_terminal_exits_cleanly_only_if_its_program_did(inside, ending):
    run = Run(Launch(("env", "TERM=dumb", "xterm", "-e", *inside), exit_ends=True), (64, 64), 1)
    to_the_end(run)
    outcome = run.close()
    assert ending in outcome and isinstance(outcome, CleanExit) == (ending == "status 0")


def test_the_seed_decides_every_source_of_randomness(tmp_path):
    source = Path(sparks.__file__).parents[1] / "entropy.cpp"
    subprocess.run(["g++", "-w", source, "-o", tmp_path / "entropy"], check=True)

    def drawn(seed):
        with running(tmp_path / "entropy", tmp_path / "out", seed=seed) as run:
            to_the_end(run)
        return (tmp_path / "out").read_text().splitlines()

    first, again, other = drawn(1), drawn(1), drawn(-1)
    assert first == again and len(first) == 15
    assert set(first) & set(other) == {first[-1]}


def test_a_shared_score_file_is_empty_at_each_launch_and_stays_as_it_was(tmp_path):
    shared = Path("/var/games/lbreakout2.hscr")
    before = shared.read_bytes()
    for _ in range(2):
        with running("sh", "-c", f"echo 5 >> {shared}; cat {shared} > {tmp_path}/seen") as run:
            to_the_end(run)
        assert (tmp_path / "seen").read_text() == "5\n"
    assert shared.read_bytes() == before


@pytest.mark.parametrize(("own_fps", "frames"), [(60, 60), (25, 60), (0, 60), (125, 125)])
def test_a_tick_is_one_frame_unless_the_game_is_faster_than_its_config(own_fps, frames):
    with running(sys.executable, sparks.PLAY, own_fps) as run:
        while run.screen[0, 0, 1] < 40:
            run.run_frame(60)
        first = int(run.screen[0, 0, 1])
        seconds = sum(run.run_frame(60)[0] for _ in range(60))
        assert run.screen[0, 0, 1] - first == frames
        assert seconds == pytest.approx(frames / (own_fps or 60), rel=0.05)


COUNTS_FRAMES = """
import pygame, sys, time
screen = pygame.display.set_mode((480, 360))
for frame in range(256):
    screen.fill((0, frame, 0))
    pygame.display.flip()
    time.sleep(float(sys.argv[1]))
"""


@pytest.mark.parametrize(("sleep", "frames"), [(0.002, 50), (0.04, 25)])
def test_max_fps_slows_only_a_game_that_is_faster(sleep, frames):
    with running(sys.executable, "-c", COUNTS_FRAMES, sleep, max_fps=50) as run:
        while run.screen[0, 0, 1] < 40:
            run.run_frame(60)
        first = int(run.screen[0, 0, 1])
        assert sum(run.run_frame(60)[0] for _ in range(frames)) == pytest.approx(1, rel=0.05)
        assert run.screen[0, 0, 1] - first == frames


@pytest.mark.parametrize("timer", ["signal", "thread"])
def test_a_game_that_spins_on_a_variable_sees_every_tick_of_its_timer(timer, tmp_path):
    source = Path(sparks.__file__).parents[1] / "spinner.c"
    subprocess.run(["cc", "-O1", source, "-o", tmp_path / "spinner"], check=True)
    with running(tmp_path / "spinner", timer, tmp_path / "ticks") as run:
        for _ in range(10):
            run.run_frame(10)
        assert not run.stepper.was_never_idle
        ticks = [int(line) for line in (tmp_path / "ticks").read_text().split()]
    assert len(ticks) > 90 and {later - earlier for earlier, later in pairwise(ticks)} == {10}


def test_a_thread_that_waits_for_a_lock_gets_it_next(tmp_path):
    source = Path(sparks.__file__).parents[1] / "contention.c"
    subprocess.run(["cc", source, "-o", tmp_path / "contention"], check=True)
    with running(tmp_path / "contention", tmp_path / "holders") as run:
        to_the_end(run)
    assert (tmp_path / "holders").read_text() in ("ab" * 50, "ba" * 50)


def test_any_character_and_every_button_arrives(tmp_path):
    script = f"xev -geometry 100x100+0+0 -event keyboard -event button > {tmp_path}/events"
    with running("env", "LC_ALL=C.UTF-8", "sh", "-c", script) as run:
        for _ in range(50):
            run.run_frame(10)
        run.send(PointerEvent(70, 80, 0b10101))
        for name in ("a", "A", "?", "é", "Left"):
            run.send(KeyEvent(keysym(name), True))
            run.send(KeyEvent(keysym(name), False))
        blocks = [block for block in (tmp_path / "events").read_text().split("\n\n") if "Press" in block]
    assert [
        block.split("button ")[1][0] for block in blocks if "root:(70,80)" in block and "Button" in block
    ] == list("135")
    names = [block.split("keysym ")[1].split(")")[0].split()[1] for block in blocks if "keysym" in block]
    assert names == ["a", "Shift_L", "A", "Shift_L", "question", "eacute", "Left"]


@given(st.lists(st.integers(1, 300), max_size=30), st.integers(0, 300), st.integers(1, 200))
def test_every_tick_takes_time_and_ends_soon(intervals, waited, tick):
    timing, now = FrameTiming(), 10**12
    for interval in intervals:
        timing.drew(now := now + interval * MILLISECOND)
    now += waited * MILLISECOND
    end, _ = timing.plan(now, tick * MILLISECOND)
    assert now < end <= now + max(tick, 200) * MILLISECOND


@pytest.mark.parametrize(("script", "ignores"), [("trap '' TERM; sleep 1000", True), ("sleep 1000", False)])
def test_only_a_game_that_ignored_sigterm_is_killed_at_once_from_then_on(script, ignores):
    backend = NativeBackend(speed=1)
    backend._run = Run(Launch(("sh", "-c", script)), (64, 64), 1)
    backend._run.run_frame(10)
    backend._close()
    assert backend._ignores_sigterm == ignores
