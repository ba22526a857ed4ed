import json
import math
import random
import shutil
import sys

import ale_py
import numpy as np
import pytest

from rewarderd import config
from rewarderd.backends.emulated import emulator
from rewarderd.backends.emulated.backend import adapt
from rewarderd.backends.emulated.emulator import Stick
from rewarderd.backends.emulated.options import HostOptions
from rewarderd.cli import main
from rewarderd.model.errors import MissingProgramError
from rewarderd.model.keys import combination
from rewarderd.model.limits import MAX_NOOPS
from tests.kit import catalogue, thorough
from tests.kit.atari_scores import DISPLAYS, Studio, play_from
from tests.kit.bundled import Host

GAMES = (  # noqa: SIM905
    "asteroids atlantis beam_rider boxing breakout centipede ms_pacman pong qbert riverraid seaquest "
    "space_invaders"
).split()


def plain_ale(rom, seed, sticky=0.0):
    """The calls that docs/atari.md gives as the equivalent of a seeded reset."""
    ale = ale_py.ALEInterface()
    ale.setInt("random_seed", seed)
    ale.setFloat("repeat_action_probability", sticky)
    ale.loadROM(ale_py.roms.get_rom_path(rom))
    ale.reset_game()
    return ale


def started(rom, seed=1, **options):
    host = Host(f"atari/{rom}", lockstep=True, **options)
    host.reset(seed)
    return host


def random_keys(host, seed=0):
    player = random.Random(seed)
    return lambda: player.choice([None, *host.games[0].actions.keys])


def poke(host, ram):
    for address, byte in ram.items():
        host.backend._simulator._ale.setRAM(address, byte)


def assert_same_as_ale(rom, episodes, sticky=0.0, max_frames=False):
    host = started(rom, frame_skip=4, sticky=sticky, max_frames=max_frames)
    choose = random_keys(host)
    for _ in range(100):  # none of which may outlast a seeded reset
        host.step(choose())
    host.reset(11)
    ale, player = plain_ale(rom, 11, sticky), random.Random(11)
    keys, actions = [None, *host.games[0].actions.keys], ale.getMinimalActionSet()
    for _ in range(episodes):
        assert np.array_equal(host.picture, ale.getScreenRGB())
        owed = 0
        while not ale.game_over():
            choice = player.randrange(len(keys))
            reward, ending = host.step(keys[choice])
            for _ in range(4):
                if not ale.game_over():
                    previous = ale.getScreenRGB() if max_frames else 0
                    owed += ale.act(actions[choice])
            owed -= reward
            assert np.array_equal(host.picture, np.maximum(previous, ale.getScreenRGB()))
            assert bool(ending) == ale.game_over()
        assert (owed, ending["truncated"], ending["unconfirmed"]) == (0, False, False)
        ale.reset_game()
        host.reset()
    assert np.array_equal(host.picture, ale.getScreenRGB())


def test_the_released_games_still_ship():
    assert {f"atari/{rom}" for rom in GAMES} <= set(config.shipped())


@pytest.mark.parametrize("rom", thorough.only({"breakout", "seaquest"}, GAMES))
def test_keys_frames_ending_and_return_are_those_of_ale(rom):
    game = config.load(f"atari/{rom}")
    chords = [set(), *(set(combination(name)) for name in game.actions.keys)]
    assert [Stick.of(chord).action() for chord in chords] == plain_ale(rom, 0).getMinimalActionSet()
    assert not any(value.places[0].reader.missing_digits for value in game.values.values())
    assert_same_as_ale(rom, episodes=1)


@pytest.mark.parametrize("rom", GAMES)
def test_scores_beyond_random_play_are_read_in_every_place(rom):
    game, studio, numbers = config.load(f"atari/{rom}"), Studio(rom), random.Random(0)
    for name, display in DISPLAYS[rom].items():
        place, sampled = game.values[name].places[0], [int(label) for label in display.labels.split()]
        possible = range(0, max(sampled) + 1, math.gcd(*sampled))
        highest = 10 ** len(str(max(sampled))) - possible.step if rom != "pong" else 20
        for score in [*numbers.choices(possible, k=60), *possible[:30], highest]:
            assert place.reader.read(place.box.crop(studio.showing(display, score))).value == score


@pytest.mark.parametrize(
    "options",
    [{}, {"sticky": 0.25}, pytest.param({"sticky": 0.1}, marks=pytest.mark.thorough), {"max_frames": True}],
)
def test_unseeded_resets_stay_in_step_with_ale(options):
    assert_same_as_ale("seaquest", episodes=3, **options)


def test_points_that_a_game_scores_after_ale_has_ended_it_are_not_paid():
    with catalogue.probed("atari/pacman", "atari/pacman") as (direct, probe):
        direct.reset(8)  # ALE ends this game a frame before he eats a dot
        true_score = probe()
        episode, _ = catalogue.play(direct, "atari/pacman", 8, None)
        assert (episode.paid, episode.unconfirmed, true_score()) == (32, False, 32)


def test_opposite_directions_cancel():
    assert Stick.of(set(combination("Left+Right+Up"))).action() == ale_py.Action.UP


def test_no_op_starts_vary_with_the_seed_and_repeat_with_it():
    host = Host("atari/asteroids", lockstep=True, noops=30)
    firsts = [host.reset(seed) or host.picture.tobytes() for seed in (1, 1, 5)]
    assert firsts[0] == firsts[1] != firsts[2]


@pytest.mark.parametrize("seed", [-1, 2**63])
def test_any_integer_is_a_seed(seed):
    assert started("breakout", seed).engine.state == "running"


@pytest.mark.parametrize(("rom", "lives"), [("breakout", 5), ("seaquest", 4), ("ms_pacman", 3)])
def test_lives_as_episodes_add_up_to_the_score_of_the_game(rom, lives, tmp_path):
    host = started(rom, frame_skip=4, life_ends=True, score_file=tmp_path / "scores")
    choose = random_keys(host)
    returns, endings = zip(*(host.play(choose) for _ in range(lives + 1)), strict=True)
    assert [ending["reason"] == "screen lost_life" for ending in endings] == [True] * (lives - 1) + [
        False,
        True,
    ]
    assert json.loads((tmp_path / "scores").read_text()) == {"score": sum(returns[:lives])}


@pytest.mark.thorough
def test_a_life_that_is_lost_while_the_score_is_hidden_loses_no_points(tmp_path):
    host = started("qbert", 3, frame_skip=4, life_ends=True, noops=MAX_NOOPS, score_file=tmp_path / "scores")
    choose, earned, games = random_keys(host), 0, 0
    while games < 8:
        reward, ending = host.play(choose)
        earned += reward
        games += ending["reason"] != "screen lost_life"
    assert earned == sum(json.loads(line)["score"] for line in (tmp_path / "scores").read_text().splitlines())


@pytest.mark.parametrize(
    ("rom", "ram", "earned", "reason"),
    [
        ("boxing", {18: 0xC0, 19: 0x12}, 88, "won"),
        ("boxing", {18: 0x07, 19: 0xC0}, -93, "lost"),
        ("pong", {14: 21, 13: 9}, 12, "won"),
    ],
)
def test_endings_that_random_play_never_reaches_are_exact(rom, ram, earned, reason):
    host = started(rom)
    for _ in range(20):
        host.step()
    poke(host, ram)
    reward, ending = host.play(lambda: None)
    assert (reward, ending["reason"]) == (earned, f"screen {reason}")


def test_a_cartridge_that_restarts_as_it_ends_keeps_its_return(tmp_path):
    host = started("qbert", frame_skip=4, score_file=tmp_path / "scores")
    earned = sum(host.step(keys)[0] for keys in [None] * 50 + ["Down"] * 18)
    poke(host, {8: 0xFF})  # the last life
    rest, ending = host.play(lambda: "space")
    earned += rest
    assert host.engine.scene.values["score"].value == earned and not ending["unconfirmed"]
    assert json.loads((tmp_path / "scores").read_text()) == {"score": earned} != {"score": 0}


def test_a_score_that_rolls_over_is_paid_in_full(tmp_path):
    host = started("space_invaders", frame_skip=4, score_file=tmp_path / "scores")
    for _ in range(50):
        host.step()
    poke(host, {102: 0x99, 104: 0x80})
    earned, _ = host.play(random_keys(host))
    assert earned > 10_000
    assert json.loads((tmp_path / "scores").read_text()) == {"score": earned}


@pytest.mark.parametrize(("rom", "score"), [("qbert", 99_975), ("asteroids", 99_990), ("atlantis", 99_900)])
def test_good_play_past_100_000_pays_what_ale_does(rom, score):
    paid, true, unconfirmed = play_from(rom, score)
    assert (paid, unconfirmed) == (true, False)
    assert true > 100_000


def test_in_real_time_viewers_see_the_points_drawn_after_the_ending():
    host = Host("atari/pong")
    host.play(lambda: None)
    lost = host.games[0].screens["lost"].matchers[0]
    assert lost.matches(lost.box.crop(host.pixels))


def test_the_whole_frame_is_current_when_it_is_watched():
    host = started("seaquest")
    host.backend.watch_whole_screen(True)
    for _ in range(200):
        seen = host.next_frame(1).pixels.copy()
        host.environment.show()
        assert np.array_equal(seen, host.pixels)


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    emulator.picture.cache_clear()
    monkeypatch.setitem(sys.modules, "ale_py", None)
    with pytest.raises(MissingProgramError, match=r"pip install '\.\[atari\]'"):
        adapt(config.load("atari/pong"), HostOptions())


def test_an_untested_ale_is_refused_before_its_saved_state_is_edited(monkeypatch):
    emulator.picture.cache_clear()
    monkeypatch.setattr(ale_py, "__version__", "0.13.0")
    with pytest.raises(MissingProgramError, match=r"not tested with ale-py 0\.13"):
        adapt(config.load("atari/pong"), HostOptions())


@pytest.mark.parametrize(("rom", "rows"), [("adventure", 250), ("carnival", 214), ("pooyan", 220)])
def test_a_cartridge_of_any_height_is_checked_and_played_as_in_ale(rom, rows, tmp_path, capsys):
    shutil.copy(config.locate("atari/seaquest").parent / "painted_ending.png", tmp_path / "over.png")
    text = (
        f"id: tall\nbundled: atari/{rom}\nreward: [{{per_second: 1}}]\ndone: [{{screen: painted_ending}}]\n"
    )
    text += "screens: {painted_ending: {picture: over.png, at: [0, ROW]}}"
    (tmp_path / "game.yaml").write_text(text.replace("ROW", "200"))
    assert main(["check", str(tmp_path)]) == 2
    assert f"at: [0, {rows}]" in capsys.readouterr().err
    (tmp_path / "game.yaml").write_text(text.replace("ROW", str(rows)))
    host, ale = Host(tmp_path, lockstep=True, life_ends=True), plain_ale(rom, 1)
    host.reset(1)
    for _ in range(20):
        host.step()
        ale.act(0)
    assert host.picture.shape == (rows, 160, 3) and np.array_equal(host.picture, ale.getScreenRGB())
