"""Debian's tint, launched by a real daemon, crashes, freezes and is hidden."""

import contextlib
import os
import shutil
import signal

import pytest

from rewarderd import config
from rewarderd.model import keys
from rewarderd.model.keys import KeyEvent
from rewarderd.system.supervisor import descendants
from tests.kit import x
from tests.kit.daemon import start
from tests.kit.faults import AuditingAgent, all_gone, named
from tests.kit.waiting import wait_until

SPACE = keys.keysym("space")


@pytest.fixture
def display():
    with x.xvnc((484, 316)) as display:
        yield display


@contextlib.contextmanager
def playing(display, folder, limits):
    path = shutil.copytree(config.locate("tint").parent, folder / "tint") / "game.yaml"
    lines = [line for line in path.read_text().splitlines() if not line.startswith("limits:")]
    path.write_text("\n".join([*lines, f"limits: {{{limits}}}"]).replace("timeout: 15", "timeout: 10"))
    with (
        start("run", path, "--vnc", display.address, env=display.env) as daemon,
        AuditingAgent(daemon) as agent,
    ):
        agent.running()
        yield agent, descendants(daemon.process.pid)
        assert "Traceback" not in daemon.log()


def score(agent, display):
    with x.Viewer(display.address) as hands:

        def drop_a_piece():
            hands.send(KeyEvent(SPACE, True), KeyEvent(SPACE, False))
            return agent.next(lambda body: body.get("reward"), 5)

        wait_until(drop_a_piece)  # a short limit may end the episode before the key lands


def test_a_game_that_crashes_is_started_again_and_leaves_no_orphan(display, tmp_path):
    with playing(display, tmp_path, "") as (agent, family):
        score(agent, display)
        os.kill(*named(family, "xterm"), signal.SIGSEGV)
        assert agent.truncation().startswith("game exited: xterm")
        agent.running()
        score(agent, display)
        assert all_gone(family)
        assert len(agent.endings) == 1


@pytest.mark.parametrize(
    ("program", "number", "reason"),
    [
        pytest.param("xterm", signal.SIGSTOP, "xterm is frozen by a stop signal", marks=pytest.mark.thorough),
        ("tint", signal.SIGSTOP, "tint is frozen by a stop signal"),
        ("tint", signal.SIGKILL, "tint has ended inside its terminal"),
    ],
)
def test_a_frozen_or_dead_game_is_replaced_with_no_limit_set(display, tmp_path, program, number, reason):
    with playing(display, tmp_path, "") as (agent, family):
        score(agent, display)
        os.kill(*named(family, program), number)
        assert agent.truncation() == f"game exited: {reason}"
        agent.running()
        assert all_gone(family)
        score(agent, display)


def test_a_screen_that_no_config_knows_ends_the_episode_as_unconfirmed(display, tmp_path):
    with playing(display, tmp_path, "seconds_unreadable: 1") as (agent, family):
        with x.program(display, "xlogo", "-geometry", "484x316+0+0"):
            info = agent.ending()
            assert (info["reason"], info["truncated"]) == ("limit seconds_unreadable", True)
            assert info["unconfirmed"]
            agent.running()  # the relaunched game's window is on top
            score(agent, display)
        wait_until(lambda: all_gone(family))
