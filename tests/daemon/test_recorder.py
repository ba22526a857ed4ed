"""A replay of what a real daemon recorded, against what its agent was sent."""

import base64
import json
import os
import signal
import subprocess
import sys

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from rewarderd.recording import Recording
from rewarderd.recording.entries import Paid
from tests.kit.daemon import start
from tests.kit.faults import endless_game
from tests.kit.waiting import PATIENCE
from tests.kit.x import xvnc


class Listener:
    def __init__(self, socket):
        self.socket, self.rewards = socket, []

    def send(self, method, **body):
        self.socket.send(
            json.dumps({"method": method, "headers": {"message_id": 1, "sent_at": 0}, "body": body})
        )

    def until(self, method, **wanted):
        while True:
            message = json.loads(self.socket.recv(PATIENCE))
            body = message["body"]
            if message["method"] == "v0.env.reward":
                self.rewards.append((int(message["headers"]["episode_id"]), body["reward"], body["done"]))
            if message["method"] == method and wanted.items() <= body.items():
                return message

    def reset(self, **body):
        """The new episode's id."""
        self.send("v0.env.reset", **body)
        return int(self.until("v0.reply.env.reset")["headers"]["episode_id"])

    def until_shut_down(self, daemon):
        daemon.process.terminate()
        with pytest.raises(ConnectionClosed):
            self.until(None)
        daemon.process.wait(PATIENCE)


def websocket(daemon):
    headers = {"Authorization": "Basic " + base64.b64encode(b"openai:").decode()}
    return connect(f"ws://127.0.0.1:{daemon.port}", additional_headers=headers, max_queue=None, proxy=None)


def replayed(config, path, from_episode=0):
    output = subprocess.check_output([sys.executable, "-m", "rewarderd", "replay", config, path])
    lines = map(json.loads, output.splitlines())
    return [
        (line["episode"], line["reward"], line["done"]) for line in lines if line["episode"] >= from_episode
    ]


def news(rewards, from_episode):
    return [
        (episode, paid, done) for episode, paid, done in rewards if (paid or done) and episode >= from_episode
    ]


def test_real_time_play_with_agent_resets_and_a_shutdown_replays_the_same(tmp_path):
    with start("host", "bricks", "--record", tmp_path / "a.mcap") as daemon, websocket(daemon) as socket:
        agent = Listener(socket)
        first = agent.reset(seed=1, fps=600)
        agent.until("v0.env.reward", done=True)
        agent.until("v0.env.reward", reward=1)
        agent.reset(seed=2, fps=300)
        agent.until("v0.env.reward", reward=1)
        agent.until_shut_down(daemon)
    assert replayed("bricks", tmp_path / "a.mcap", first) == news(agent.rewards, first)


@pytest.mark.parametrize(
    "game",
    [["bricks"], pytest.param(["atari/space_invaders", "--life-ends"], marks=pytest.mark.thorough)],
    ids=" ".join,
)
def test_lock_step_replays_as_one_message_a_commit(tmp_path, game):
    flags = ["--lockstep", "--frame-skip", 4, "--record", tmp_path / "a.mcap"]
    with start("host", *game, *flags) as daemon, websocket(daemon) as socket:
        agent = Listener(socket)
        for seed, steps in ((1, 20), (2, 600)):
            agent.reset(seed=seed)
            for _ in range(steps):
                agent.send("v0.agent.commit")
                agent.until("v0.env.reward")
        agent.until_shut_down(daemon)
    assert sum(done for _, _, done in agent.rewards) > 1
    assert replayed(game[0], tmp_path / "a.mcap") == agent.rewards


def test_a_lost_screen_replays_as_the_same_truncation(tmp_path):
    game = endless_game(tmp_path)
    with (
        xvnc((800, 600)) as display,
        start("run", game, "--vnc", display.address, "--record", tmp_path / "a.mcap") as daemon,
        websocket(daemon) as socket,
    ):
        Listener(socket).reset()
        os.kill(display.pid, signal.SIGKILL)
        daemon.wait_for_log("lost screen")
    sent = [paid for paid in Recording(tmp_path / "a.mcap").events(Paid) if paid.reward or paid.done]
    assert any(paid.done and "lost screen" in paid.reason for paid in sent)
    assert replayed(game, tmp_path / "a.mcap") == [(paid.episode, paid.reward, paid.done) for paid in sent]


def test_a_full_disk_stops_the_recording_and_not_the_rewards():
    with start("host", "bricks", "--record", "/dev/full") as daemon, websocket(daemon) as socket:
        daemon.wait_for_log("recording stopped")
        agent = Listener(socket)
        agent.reset(fps=600)
        agent.until("v0.env.reward", done=True)
        agent.until_shut_down(daemon)
        assert daemon.process.returncode == 0
        assert daemon.log().count("No space left") == 1
        assert "Traceback" not in daemon.log()


@pytest.mark.parametrize("limit", [("--record-episodes", 2), ("--record-mb", 0.02)], ids=lambda flag: flag[0])
def test_recordings_are_numbered_and_each_replays_its_own_episodes(limit, tmp_path):
    (tmp_path / "a.mcap").write_text("from an earlier run")
    flags = ["--lockstep", "--frame-skip", 50, "--record", tmp_path / "a.mcap", *limit]
    with start("host", "bricks", *flags) as daemon, websocket(daemon) as socket:
        agent = Listener(socket)
        agent.reset(seed=1)
        while not (tmp_path / "a-4.mcap").exists() or not agent.rewards[-1][1]:
            agent.send("v0.agent.commit")
            agent.until("v0.env.reward")
        agent.until_shut_down(daemon)
    assert (tmp_path / "a.mcap").read_text() == "from an earlier run"
    parts = [replayed("bricks", path) for path in sorted(tmp_path.glob("a-*.mcap"))]
    assert [reward for part in parts for reward in part] == agent.rewards


def test_a_recording_whose_next_file_cannot_be_made_goes_on_in_its_own(tmp_path):
    (folder := tmp_path / "here").mkdir()
    flags = ["--lockstep", "--record", folder / "a.mcap", "--record-episodes", 1]
    with start("host", "bricks", *flags) as daemon, websocket(daemon) as socket:
        agent = Listener(socket)
        agent.until("v0.env.describe", env_state="running")
        folder = folder.rename(tmp_path / "moved")
        agent.reset(seed=1)
        agent.until_shut_down(daemon)
        assert "cannot write" in daemon.log() and "Traceback" not in daemon.log()
    assert replayed("bricks", folder / "a.mcap") == agent.rewards != []
