import asyncio

import pytest

from rewarderd.client.base import Step
from tests.kit.soak.audit import Audit, Books
from tests.kit.soak.players import Player, Scores
from tests.kit.soak.run import Soak


@pytest.mark.thorough
def test_a_short_soak_finds_no_problem(tmp_path):
    report = asyncio.run(Soak(tmp_path, 15, 0, 10, 1).run())
    assert not report["problems"]
    assert report["exact"] > 0
    assert report["faults"] > 1


@pytest.mark.parametrize(
    ("scores", "paid", "verdict"),
    [([3], 3, "exact"), ([3], 4, "wrong"), ([], 0, "wrong"), ([3, 3], 3, "wrong")],
)
def test_a_player_holds_each_confirmed_return_against_the_games_own_score(tmp_path, scores, paid, verdict):
    told, problems = Scores(tmp_path / "scores"), []
    for score in scores:
        told.get(f"/{score}")
    player = Player("browser", told, None, problems.append, 0)
    player.judge(Step(None, 0, True, False, {"reason": "over", "unconfirmed": False, "return": paid}), paid)
    assert (player.counts, len(problems)) == ({verdict: 1}, verdict == "wrong")


def describe(episode, state):
    return {"method": "v0.env.describe", "headers": {"episode_id": episode}, "body": {"env_state": state}}


def done(episode, reward, total=None):
    info = {"values": {"game": 7}, "reason": "over", "truncated": False, "unconfirmed": False}
    body = {"reward": reward, "done": True, "info": info | {"return": reward if total is None else total}}
    return {"method": "v0.env.reward", "headers": {"episode_id": episode}, "body": body}


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ([done(1, 4)], "own score was 3"),
        ([done(1, 2, total=3)], "add up to 2"),
        ([done(1, 3), done(1, 0)], "came after done"),
        ([describe(2, "resetting")], "never ended"),
        ([done(1, 3), describe(2, "resetting"), describe(2, "running"), done(2, 3)], "paid for twice"),
    ],
)
def test_the_audit_notices_a_broken_promise(messages, problem):
    books = Books()
    books.scores[7] = 3
    audit = Audit(books, 1)
    for message in describe(1, "resetting"), describe(1, "running"), *messages:
        audit.hear(message)
    books.close()
    assert books.problems
    assert all(problem in found for found in books.problems)
