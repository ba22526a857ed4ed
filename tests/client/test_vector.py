import contextlib
import os
import signal
import sys
import threading
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

from rewarderd.client import connection
from rewarderd.client.actions import ActionSet
from rewarderd.client.base import BaseSession, Description, Step
from rewarderd.client.vector import GamesVectorEnv
from rewarderd.model.errors import InputError, PeerError
from tests.kit import daemon
from tests.kit.game_folder import fractional_bricks
from tests.kit.relays import edited

STEPPED = "host", "bricks", "--lockstep", "--frame-skip", 8


@pytest.fixture(scope="module")
def hosts():
    with daemon.start(*STEPPED) as one, daemon.start(*STEPPED) as other:
        yield one, other


def vector(*hosts, **options):
    urls = [host.url for host in hosts]
    return contextlib.closing(gymnasium.make_vec("rewarderd/Remote-v0", remotes=urls, **options))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_autoreset_matches_gymnasiums_own_vector_env(hosts, mode):
    def run(envs):
        seen = [envs.reset(seed=[5, 6])[0]]
        for actions in np.random.default_rng(0).integers(3, size=(90, 2)):
            *arrays, info = envs.step(actions)
            seen += [*arrays, *(picture for picture in info.get("final_obs", ()) if picture is not None)]
            ended = arrays[2] | arrays[3]
            endings.append(ended)
            if mode is AutoresetMode.DISABLED and ended.any():
                seen.append(envs.reset(options={"reset_mask": ended})[0])
        return [(array.dtype, array.tobytes()) for array in seen]

    endings = []
    with vector(*hosts, autoreset_mode=mode) as envs:
        ours = run(envs)
    makers = [lambda host=host: gymnasium.make("rewarderd/Remote-v0", remote=host.url) for host in hosts]
    with contextlib.closing(SyncVectorEnv(makers, autoreset_mode=mode)) as envs:
        assert ours == run(envs)
    assert np.sum(endings, axis=0).min() >= 4


def test_recv_gives_whichever_game_is_ready_first(hosts):
    with vector(*hosts) as envs:
        envs.reset(seed=0)
        hosts[0].process.send_signal(signal.SIGSTOP)
        try:
            envs.send([1, 1])
            for _ in range(3):
                games, pictures, *_ = envs.recv()
                assert games.tolist() == [1] and pictures.shape == (1, 168, 168, 3)
                envs.send([2], games)
            with pytest.raises(InputError, match="waiting for an action"):
                envs.send([1], [0])
        finally:
            hosts[0].process.send_signal(signal.SIGCONT)
        assert envs.recv(2)[0].tolist() == [0, 1]


@pytest.mark.parametrize("actions", [1, np.int64(1), [1], {0: 1, 1: 1}, [1, 9], np.zeros((2, 2), int)])
def test_a_wrong_batch_steps_no_game(hosts, actions):
    with vector(*hosts) as envs:
        envs.reset(seed=0)
        expected = envs.step([1, 1])[0]
        envs.reset(seed=0)
        with pytest.raises(InputError, match="action"):
            envs.step(actions)
        assert np.array_equal(envs.step([1, 1])[0], expected)


def test_wrong_seeds_games_and_counts_are_explained(hosts):
    with vector(*hosts) as envs:
        for seed in -1, 1.5, [1], [1, 1.5], 2**64:
            with pytest.raises(InputError, match="seed"):
                envs.reset(seed=seed)
        envs.reset(seed=np.array([1, 2]))
        for games in 0, [0.5], [2], [0, 0]:
            with pytest.raises(InputError, match="games"):
                envs.send([1], games)
        envs.send([1, 1])
        for count in 0, 1.0, 3:
            with pytest.raises(InputError, match="cannot wait"):
                envs.recv(count)


def test_a_fraction_in_info_is_kept_after_another_games_whole_number(hosts, tmp_path):
    def halved(message):
        if values := message["body"].get("info", {}).get("values"):
            values["score"] += 0.5

    with (
        daemon.start("host", fractional_bricks(tmp_path), "--lockstep") as first,
        edited(hosts[1], halved) as url,
        vector(first, SimpleNamespace(url=url)) as envs,
    ):
        at_reset = envs.reset(seed=0)[1]["values"]
        values = envs.step([0, 0])[4]["values"]
        assert values["score"].tolist() == [0, 0.5]
        assert [(v["score"].dtype, v["lives"].dtype) for v in (at_reset, values)] == [(float, int)] * 2


@pytest.mark.parametrize(
    "mode", [AutoresetMode.NEXT_STEP, pytest.param(AutoresetMode.SAME_STEP, marks=pytest.mark.thorough)]
)
def test_a_dead_remote_truncates_once_and_comes_back_while_the_rest_go_on(hosts, mode):
    with daemon.start(*STEPPED) as mortal, vector(hosts[0], mortal, autoreset_mode=mode) as envs:
        envs.reset(seed=0)
        mortal.process.kill()
        mortal.process.wait()
        steps = [envs.step([0, 0]) for _ in range(5)]
        assert [step[3].tolist() for step in steps] == [[False, True]] + [[False, False]] * 4
        assert all(step[4]["disconnected"].tolist() == [False, True] for step in steps)
        assert steps[0][4].get("final_info", steps[0][4])["unconfirmed"][1]
        assert not np.array_equal(steps[0][0][0], steps[-1][0][0])
        ports = "--vnc", f"127.0.0.1:{mortal.vnc_port}", "--listen", f"127.0.0.1:{mortal.port}"
        with daemon.start(*STEPPED, *ports):
            daemon.wait_until(lambda: envs.step([0, 0])[2][1], "the new daemon's first game over")


def test_with_every_remote_dead_a_step_is_an_error():
    with daemon.start(*STEPPED) as mortal, vector(mortal, timeout=5) as envs:
        envs.reset()
        mortal.process.kill()
        mortal.process.wait()
        assert envs.step([0])[3][0]
        with pytest.raises(PeerError, match="every game is down"):
            envs.step([0])


def test_local_hosts_run_in_real_time_under_vector_wrappers_and_are_restarted():
    envs = gymnasium.make_vec("rewarderd/Local-v0", 2, fps=30)
    doomed = envs._workers[0].session._host.pid
    envs = wrappers.ResizeObservation(wrappers.GrayscaleObservation(envs), (84, 84))
    with contextlib.closing(wrappers.RecordEpisodeStatistics(wrappers.ClipReward(envs, -1, 1))) as envs:
        assert envs.reset(seed=0)[0].shape == (2, 84, 84)
        os.kill(doomed, signal.SIGKILL)
        assert daemon.wait_until(lambda: envs.step([0, 0])[4].get("episode"))["l"][0] > 0
        daemon.wait_until(lambda: "disconnected" not in envs.step([0, 0])[4])


def test_a_seeded_reset_after_ctrl_c_connects_again_and_keeps_its_seed(hosts):
    def interrupt(thread):
        daemon.wait_until(lambda: sys._current_frames()[thread].f_code is connection.wait.__code__)
        signal.pthread_kill(thread, signal.SIGINT)

    with vector(*hosts) as envs:
        expected, _ = envs.reset(seed=3)
        hosts[0].process.send_signal(signal.SIGSTOP)
        threading.Thread(target=interrupt, args=[threading.get_ident()]).start()
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                envs.step([1, 1])
        finally:
            signal.signal(signal.SIGINT, handler)
            hosts[0].process.send_signal(signal.SIGCONT)
        pictures, info = envs.reset(seed=3)
        assert np.array_equal(pictures, expected) and "disconnected" not in info


def test_a_reset_does_not_take_the_answers_of_a_step_that_was_left_unfinished(hosts):
    with gymnasium.make("rewarderd/Remote-v0", remote=hosts[0].url) as env:
        expected = env.reset(seed=3)[0], env.step(1)[0]
        session = env.unwrapped._session
        first_connection = session._connection
        with first_connection.lock:  # as if Ctrl-C had come just after the action was sent
            session.begin_step(2)
            first, _ = env.reset(seed=3)
        assert session._connection is not first_connection
        assert np.array_equal((first, env.step(1)[0]), expected)


def test_no_two_games_are_alike_within_a_vector_or_between_neighbouring_seeds(hosts):
    def games(seed):
        envs.reset(seed=seed)
        frames = np.stack([envs.step([0, 0])[0] for _ in range(20)], axis=1)
        return [each.tobytes() for each in frames]

    with vector(*hosts) as envs:
        assert games(0) == games(0)
        assert len({*games(0), *games(1), *games(2)}) == 6
        assert games([7, 8]) == games([8, 7])[::-1]


class Countdown(BaseSession):
    """A game in this process. It ends on its second step, and action 1 crashes it."""

    description = Description("countdown-v0", 60, (1, 1, 3), ActionSet(["Left"]))

    def reset(self, seed=None):
        self.left = 3
        return self.step(0)._replace(reward=0.0)

    def step(self, action):
        if action:
            raise PeerError("crashed")
        self.left -= 1
        return Step(np.full((1, 1, 3), self.left, np.uint8), 1.0, not self.left, False, {})

    def close(self):
        pass


def test_a_vector_needs_only_the_base_sessions_interface():
    with contextlib.closing(GamesVectorEnv([lambda options: Countdown()] * 2)) as envs:
        envs.reset()
        assert [envs.step([0, 0])[0][0, 0, 0, 0] for _ in range(4)] == [1, 0, 2, 1]
        _, rewards, terminated, truncated, info = envs.step([0, 1])
        assert (rewards.tolist(), terminated.tolist(), truncated.tolist()) == ([1, 0], [1, 0], [0, 1])
        assert info["reason"][1] == "crashed"
        daemon.wait_until(lambda: envs.step([0, 0])[2][1])
