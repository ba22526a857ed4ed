import contextlib
import itertools
import shutil

import pytest

from rewarderd import config
from rewarderd.backends.native import launch
from rewarderd.client.actions import ActionSet
from rewarderd.client.session import Session
from rewarderd.model.errors import MissingProgramError
from rewarderd.model.keys import PointerEvent
from rewarderd.system.address import Address
from tests.kit import daemon, thorough, x
from tests.kit.real_games import play, random_steps
from tests.kit.true_scores import SCORE_PROBES


def first_that_scores(game, agent=random_steps):
    """Every episode up to the first with any points must be exact and confirmed."""
    with contextlib.closing(play(game, 12, agent=agent)) as episodes:
        for episode in episodes:
            assert (episode.paid, episode.truncated, episode.unconfirmed) == (
                episode.true_score,
                False,
                False,
            )
            if episode.paid > 0:
                return episode
    pytest.fail("no episode scored")


def gives_up_after_scoring(session, game, chance):
    for step in random_steps(session, game, chance):
        yield step
        if step.reward:
            break
    # Shots that are still flying land first.
    yield from repeat(session, ["q"], [0] * 60 + [1] * 3)


def flies_into_rocks(session, game, chance):
    yield from repeat(session, ["Up+Shift_L", "Left+Shift_L"], [1] * 30 + [2] * 3)


def repeat(session, keys, actions):
    usual = session.description
    session.description = usual._replace(actions=ActionSet(keys))
    actions = itertools.cycle(actions)
    while session.in_episode:
        yield session.step(next(actions))
    session.description = usual


@pytest.mark.parametrize(
    "game", thorough.only({"tint"}, ["tint", "2048-qt", "madbomber", "lbreakout2", "bubbles"])
)
def test_a_random_agents_return_equals_the_games_own_score(game):
    assert first_that_scores(game).exact


@pytest.mark.parametrize(
    ("game", "agent", "reason"),
    [
        ("xgalaga", gives_up_after_scoring, "screen title"),
        pytest.param("vectoroids", flies_into_rocks, "screen game_over", marks=pytest.mark.thorough),
    ],
)
def test_the_return_of_a_long_game_that_is_cut_short_equals_its_own_score(game, agent, reason):
    assert first_that_scores(game, agent).reason == reason


def test_new_game_in_2048_ends_the_episode_and_the_next_ones_points_are_paid():
    with daemon.start("host", "2048-qt") as host, Session(host.url) as session:
        session.reset()
        moves = itertools.cycle([1, 0, 3, 0, 2, 0, 4, 0])
        paid = 0
        while paid < 40:
            paid += session.step(next(moves)).reward
        with x.Viewer(Address("127.0.0.1", host.vnc_port), "openai") as person:
            person.send(*(PointerEvent(465, 155, buttons) for buttons in (0, 1, 0)))
            while session.in_episode:
                step = session.step(0)
        assert (step.info["reason"][:8], step.info["unconfirmed"]) == ("new game", True)
        session.reset()
        while not (step := session.step(next(moves))).reward:
            pass
        assert step.reward == step.info["values"]["score"] < 40


@pytest.mark.parametrize("game", SCORE_PROBES)
def test_a_missing_game_names_its_package(game, monkeypatch):
    program, which = SCORE_PROBES[game].program, shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, path: None if name == program else which(name, path=path)
    )
    with pytest.raises(MissingProgramError, match=f"apt install {program}"):
        launch.require(config.load(SCORE_PROBES[game].config or game).launch)
