"""One game of each kind goes through the catalogue's check. `python -m scripts.catalogue` does them all."""

import shutil

import pytest

from rewarderd import config
from rewarderd.cli import main
from tests.kit import gallery, sparks
from tests.kit.catalogue import check
from tests.kit.gallery_results import refresh


# With seed 1, the invaders land while the saucer hides the last points.
@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ("atari/space_invaders", 1),
        ("tint", 1),
        pytest.param("madbomber", 1, marks=pytest.mark.thorough),
        ("web/snake", 2),
    ],
)
def test_a_game_ends_pays_its_own_score_and_repeats(name, seed):
    assert main(["fetch", name]) == 0
    result, picture = check(name, [seed])
    (episode,) = result.episodes
    assert (result.problems, result.unrepeatable) == ([], None)
    assert episode.paid == episode.true_score > 0 and episode.reason and picture.any()


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("{value: score}", "{value: score, weight: 2}", "and the game's own score is"),
        ("\nreward:", "\nlimits: {frames: 200}\nreward:", "it was truncated"),
        (
            "\nreward:",
            "\nlimits: {seconds_without_progress: 1}\nreward:",
            "no episode reached the game's ending",
        ),
        ("{value: score}", "{value: score, weight: 0}", "no episode scored"),
    ],
)
def test_a_wrong_config_fails(tmp_path, old, new, problem):
    path = shutil.copytree(config.locate("atari/breakout").parent, tmp_path / "game") / "game.yaml"
    text = "\n".join(line for line in path.read_text().splitlines() if not line.startswith("limits"))
    path.write_text(text.replace(old, new))
    assert problem in " ".join(check("atari/breakout", [1], path)[0].problems)


def test_a_game_that_does_not_repeat_fails(tmp_path):
    game = sparks.game(tmp_path, 60, "racy")
    assert "a second run differed at step" in " ".join(check("sparks", [1], game)[0].problems)


def test_checking_one_game_keeps_the_others_rows(tmp_path, monkeypatch, capsys):
    before = gallery.FOLDER.with_suffix(".md").read_text().splitlines()
    monkeypatch.setattr(gallery, "FOLDER", shutil.copytree(gallery.FOLDER, tmp_path / "gallery"))
    for suffix in ("json", "png"):
        gallery.file_of("bricks", suffix).unlink()
    for games in (1, 0):
        assert refresh(["bricks"], episodes=4, search_seconds=0, only_changed=True) == 0
        assert f"{games} of {games} games pass" in capsys.readouterr().out
    after = (tmp_path / "gallery.md").read_text().splitlines()
    changed = [new for old, new in zip(before, after, strict=False) if new != old]
    assert len(before) == len(after) and len(changed) == 1, "run: python -m scripts.catalogue --changed"
    assert "![bricks](gallery/bricks.png)" in changed[0] and "4 of 4 exact" in changed[0]
