import contextlib
import itertools
import math
import statistics

import pytest

from rewarderd.daemon import hosting
from rewarderd.daemon.direct import DirectEnvironment
from rewarderd.learn.live.random_play import RandomPlay
from rewarderd.learn.live.search import Search
from rewarderd.model.controls import Controls


def random_return(direct, seed):
    direct.reset(seed)
    chooser, held, total = RandomPlay(seed, ["Left", "Right"], None), Controls(), 0
    while True:
        step = direct.step(held.events_to(held := chooser.choose(direct.screen)))
        total += step.reward
        if step.done:
            return total


@pytest.mark.parametrize(
    ("copies", "steps"), [(True, 3000), pytest.param(False, 12000, marks=pytest.mark.thorough)]
)
def test_its_actions_play_again_to_a_score_beyond_random_play(monkeypatch, copies, steps):
    if not copies:
        monkeypatch.setattr(DirectEnvironment, "save", lambda self: None)
    with contextlib.closing(hosting.open_direct("bricks", frame_skip=4)) as direct:
        usual = statistics.mean(random_return(direct, seed) for seed in range(10))
        actions = Search(direct, 1).run(steps, math.inf)
        direct.reset(1)
        played = [direct.step(old.events_to(new)) for old, new in itertools.pairwise([Controls(), *actions])]
    assert not any(step.done for step in played)
    assert sum(step.reward for step in played) > 2 * usual > 0
