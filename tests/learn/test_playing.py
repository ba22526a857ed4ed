"""`learn` on games that it starts itself."""

import html
import shutil
import sys
from pathlib import Path

import gymnasium
import pytest
import yaml

from rewarderd import config
from rewarderd.cli import main
from rewarderd.cli.learn import _start
from rewarderd.config import screen_graph
from rewarderd.learn.live import launching
from rewarderd.learn.live.context import Hints
from rewarderd.learn.live.findings import in_words
from rewarderd.model.spec import Point, Press, Wait

CATCH = Path(__file__).parents[1] / "kit" / "catch.py"
NO_HURRY = "--seconds", 3600  # so that the outcome does not depend on the machine's load


def learn(out, *arguments):
    return main(["learn", "--out", str(out), *map(str, arguments)])


def returns(folder, seeds, **options):
    with gymnasium.make(
        "rewarderd.client:rewarderd/Local-v0", game=folder, lockstep=True, frame_skip=4, **options
    ) as env:
        for seed in seeds:
            env.reset(seed=seed)
            env.action_space.seed(seed)
            total, done = 0, False
            while not done:
                _, reward, done, truncated, info = env.step(env.action_space.sample())
                total += reward
                assert not truncated
            assert not info["unconfirmed"]
            yield total


@pytest.mark.timeout(400)
def test_a_program_becomes_an_environment_that_pays_the_games_own_score(tmp_path, capsys):
    out, scores = tmp_path / "my <game>", tmp_path / "scores"
    assert learn(out, *NO_HURRY, "--", sys.executable, CATCH, scores) == 0, capsys.readouterr()
    game = config.load(out)
    assert (game.screen, game.fps, game.actions.keys) == ((320, 200), 15, ("Left", "Right"))
    assert game.values["lives"].places[0].box.x > 200
    page = (out / "report" / "index.html").read_text()
    for fact in "space pauses", "x leaves the game", html.escape("is labelled 'time'"):
        assert fact in page
    menu = screen_graph.load(out).screens[0]
    assert any(each.to == 1 for each in menu.exits)
    scores.unlink()
    paid = list(returns(out, [901, 902, 903], flags=["--speed", "max"]))
    assert paid == list(map(int, scores.read_text().split()))
    assert len(set(paid)) > 1


def write_begun(folder, scores, *mode):
    begun = {
        "id": "begun-v0",
        "screen": [320, 200],
        "launch": [sys.executable, str(CATCH), str(scores), *mode],
        "actions": {"keys": ["Left", "Right"]},
        "reset": {"after_launch": [{"wait": 2}, {"key": "Down"}, {"wait": 0.3}, {"key": "Return"}]},
    }
    (folder / "game.yaml").write_text(yaml.safe_dump(begun))


@pytest.mark.thorough
@pytest.mark.timeout(400)
def test_it_plays_many_games_where_few_score(tmp_path, capsys):
    scores, out = tmp_path / "scores", tmp_path / "out"
    write_begun(tmp_path, scores, "rare", "{seed}")
    assert learn(out, *NO_HURRY, tmp_path) == 0, capsys.readouterr()
    assert "no points yet" in capsys.readouterr().err
    scores.unlink()
    paid = list(returns(out, [902, 903], flags=["--speed", "max"]))
    assert paid == list(map(int, scores.read_text().split())) and any(paid)


def test_a_config_stands_in_for_the_hints_that_are_not_given(tmp_path):
    write_begun(tmp_path, tmp_path / "scores")
    _, hints = launching.resume(tmp_path, "a-v0", Hints(), print)
    assert (hints.keys, hints.pointer, in_words(hints.start)) == (("Left", "Right"), False, "Down,Return")
    _, hints = launching.resume(tmp_path, "a-v0", Hints(pointer=True), print)
    assert hints.pointer and not hints.keys


@pytest.mark.thorough
@pytest.mark.timeout(400)
def test_it_carries_on_from_a_config_and_takes_an_exit_for_the_ending(tmp_path, capsys):
    scores, out = tmp_path / "scores", tmp_path / "out"
    write_begun(tmp_path, scores, "exit")
    assert learn(out, *NO_HURRY, tmp_path) == 0, capsys.readouterr()
    assert config.load(out).launch.exit_ends
    scores.unlink()
    assert list(returns(out, [901, 902], flags=["--speed", "max"])) == list(
        map(int, scores.read_text().split())
    )


@pytest.mark.thorough
@pytest.mark.timeout(400)
def test_a_page_that_waits_for_a_key_after_a_lost_life_is_no_ending(tmp_path, capsys):
    write_begun(tmp_path, tmp_path / "scores", "waits")
    assert learn(tmp_path / "out", *NO_HURRY, tmp_path) == 1
    assert "a page that waits for space; add that to --keys" in "".join(capsys.readouterr())


def test_a_proof_fails_for_a_config_that_pays_another_return(tmp_path, capsys):
    folder = shutil.copytree(config.locate("atari/breakout").parent, tmp_path / "game")
    text = (folder / "game.yaml").read_text()
    (folder / "game.yaml").write_text(text.replace("{value: score}", "{value: score, weight: 2}"))
    assert main(["check", "--prove", str(folder)]) == 1
    assert "where the emulator counts" in capsys.readouterr().out


@pytest.mark.thorough
def test_an_atari_game_is_learned_by_its_name(tmp_path):
    assert learn(tmp_path, *NO_HURRY, "atari/frogger") == 0
    assert config.load(tmp_path).actions.keys == ("Up", "Right", "Left", "Down")
    own = tmp_path / "own"
    paid = list(returns(tmp_path, [901, 902], flags=["--score-file", str(own)]))
    assert paid == [yaml.safe_load(line)["score"] for line in own.read_text().splitlines()]
    assert min(paid) > 0


@pytest.mark.thorough
@pytest.mark.parametrize("rom", ["hero", "name_this_game"])
def test_other_writing_in_the_scores_place_is_named_as_the_opening(tmp_path, rom):
    assert learn(tmp_path, *NO_HURRY, f"atari/{rom}") == 0
    assert "opening" in config.load(tmp_path).screens


def test_a_box_on_another_number_is_not_proven_and_what_was_found_is_kept(tmp_path, capsys):
    assert learn(tmp_path, *NO_HURRY, "--box", "96,178,56,14", "atari/galaxian") == 1
    assert capsys.readouterr().out.splitlines()[-1].startswith("not proven: ")
    text = (tmp_path / "game.yaml").read_text()
    assert "# NOT PROVEN: " in text
    assert yaml.safe_load(text)["bundled"] == "atari/galaxian"
    assert "Not proven" in (tmp_path / "report" / "index.html").read_text()


def test_a_game_that_crashes_is_named_with_its_last_output(tmp_path, capsys):
    assert learn(tmp_path / "out", "--", sys.executable, "-c", "raise SystemExit('no data files')") == 1
    error = capsys.readouterr().err
    assert "the game did not start" in error
    assert "no data files" in error
    assert not (tmp_path / "out").exists()


def test_a_screen_that_never_changes_is_named_despite_a_folder_of_that_name(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(config.locate("bricks").parent, "xlogo")
    assert learn("out", "--", "xlogo") == 1
    assert "never changed its screen" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "no-such-game"], "'no-such-game' is no program"),
        (["atari/froger"], "did you mean atari/frogger?"),
        (["--box", "150,0,20,9", "atari/frogger"], "--box reaches outside the 160x217 screen"),
        (["--keys", "Left", "play.mcap"], "--keys is for a game that learn plays"),
        (["missing.html"], "missing.html"),
    ],
)
def test_a_wrong_source_or_hint_is_named(tmp_path, capsys, arguments, cause):
    assert learn(tmp_path / "out", *arguments) == 2
    assert cause in capsys.readouterr().err


def test_a_folder_that_has_a_config_is_refused_before_any_play(tmp_path, capsys):
    Path(tmp_path, "game.yaml").write_text("mine")
    assert learn(tmp_path, "atari/frogger") == 2
    assert "add --force" in capsys.readouterr().err


def test_the_pointer_can_be_named_among_the_actions(tmp_path):
    flags = "--keys", "space,pointer", "--start", "1s", "--seconds", 10
    assert learn(tmp_path, *flags, "--screen", "320x200", "--", "xeyes") == 1
    actions = yaml.safe_load((tmp_path / "game.yaml").read_text())["actions"]
    assert actions == {"keys": ["space"], "pointer": True}


def test_start_takes_keys_clicks_and_waits():
    assert _start("5s, enter,320x200 2.5s") == (
        *(Wait(5), Press((0xFF0D,), 0.1), Wait(1), Point(320, 200, 1), Wait(2.5)),
    )
