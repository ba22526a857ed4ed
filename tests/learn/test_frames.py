"""What `learn` concludes from frames that are drawn here, with the real OCR and recogniser."""

import cv2
import numpy as np
import pytest

from rewarderd.learn.live import counters, endings, episodes, final_score, fitting, following, opening, places
from rewarderd.learn.live.findings import Counter, Findings
from rewarderd.learn.live.places import Shown
from rewarderd.learn.live.player import STEP_SECONDS
from rewarderd.learn.live.rollouts import Follower, Rollout
from rewarderd.learn.live.second_reading import check, surroundings
from rewarderd.learn.live.text import Line, Ocr
from rewarderd.model.geometry import Box
from rewarderd.vision.readers.checks import Rules

SCREEN, SCORE_BOX = Box(0, 0, 320, 240), Box(90, 4, 100, 28)
WHITE = (255, 255, 255)


@pytest.fixture(scope="module")
def text():
    return Ocr()


def frame(*lines, behind=0):
    """Each line is its words and their place."""
    pixels, mask = np.full((240, 320, 3), behind, np.uint8), np.zeros((240, 320), np.uint8)
    for words, at in lines:
        cv2.putText(mask, words, at, cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2)
    pixels[mask > 127] = WHITE
    return pixels


def hud(score):
    return ("Score", (8, 25)), (str(score), (100, 25))


def rollout_of(frames, scores, ended="the score went"):
    rollout = Rollout(0)
    for pixels in frames:
        rollout.append(pixels)
    rollout.scores, rollout.ended = scores, ended
    return rollout


def test_digits_over_moving_scenery_are_read_by_their_colour(text):
    def scenery(seed):
        patches = np.random.default_rng(seed).integers(0, 130, (15, 20, 3), np.uint8)
        return patches.repeat(16, axis=0).repeat(16, axis=1)

    scores = [137 * (at // 8) for at in range(96)]
    rollouts = [rollout_of([frame(*hud(s), behind=scenery(at)) for at, s in enumerate(scores)], [])]
    place = following.candidates(rollouts, text, None)[0].place
    counter = fitting.fit(place, fitting.examples_of(place, rollouts), Rules(), text)
    assert counter.rules.colour == WHITE
    follower, glaring = Follower(counter), frame(*hud(2468), behind=scenery(99) + 120)
    assert [follower.read(glaring) for _ in range(2)][-1] == 2468


def test_a_number_beside_a_border_is_followed_as_it_grows(text):
    panel = np.zeros((240, 320, 3), np.uint8)
    panel[:, 172:175] = WHITE
    scores = [0] * 8 + [7] * 8 + [45] * 8 + [320] * 8 + [2960] * 8
    rollouts = [rollout_of([frame(*hud(score), behind=panel) for score in scores], [])]
    assert following.candidates(rollouts, text, None)[0].values == [scores[:: counters.STRIDE]]


@pytest.mark.parametrize(("written", "verdict"), [("2451", "agrees"), ("2450", "disputes")])
def test_a_further_digit_is_disputed_unless_it_may_be_a_border(text, written, verdict):
    box = Box(98, 4, 44, 28)
    wide = surroundings(box, SCREEN).crop(frame((written, (100, 25))))
    assert check(245, wide, box, SCREEN, text).verdict == verdict


@pytest.mark.parametrize("clears", [False, True])
def test_a_penalty_is_told_from_a_new_game_by_the_rest_of_the_screen(clears):
    def game(seed):
        random, pixels, frames = np.random.default_rng(seed), frame(), []
        for at in range(50):
            pixels = frame() if clears and at == 40 else pixels.copy()
            cv2.circle(pixels, random.integers(20, 220, 2).tolist(), 3 if at > 35 else 9, WHITE, -1)
            frames.append(pixels)
        return rollout_of(frames, [0] * 20 + [30] * 20 + [0] * 10)

    assert endings.falls_in_play([game(1), game(2)]) == (not clears)


@pytest.mark.parametrize(
    ("table", "too_little"), [((120, 340, 560), False), ((127, 340, 560), True), ((9000,) * 3, False)]
)
def test_a_table_with_points_that_the_box_never_showed_is_noticed(text, table, too_little):
    def game(final, entry):
        page = frame(("GAME OVER", (90, 100)), (f"Score   {entry}", (90, 160)))
        frames = [frame(*hud(0))] * 20 + [frame(*hud(final))] * 20 + [page] * 20
        return rollout_of(frames, [0] * 20 + [final] * 20 + [None] * 20)

    rollouts = list(map(game, (120, 340, 560), table))
    (match,) = endings.EndingSearch(rollouts, SCORE_BOX, text).best([])
    assert final_score.LastPages(rollouts, SCORE_BOX, text).show_more_points(match) == too_little


@pytest.mark.parametrize(("frames_after", "found"), [(10, 0), (130, 1)])
def test_a_picture_in_the_last_moments_of_games_that_were_cut_short_is_no_ending(text, frames_after, found):
    late = frame(*hud(50))
    for radius in range(4, 30, 5):
        cv2.circle(late, (160, 120), radius, WHITE)
    frames = [frame(*hud(0))] * 20 + [frame(*hud(50))] * 20 + [late] * frames_after
    rollouts = [rollout_of(frames, [0] * 20 + [50] * (20 + frames_after), ended="") for _ in range(3)]
    assert len(endings.EndingSearch(rollouts, SCORE_BOX, text).best([])) == found


def best_reading(text, frames):
    """Of the likeliest score, on each frame."""
    rollouts = [rollout_of(frames, [])]
    best = following.candidates(rollouts, text, None)[0]
    rollouts[0].read(fitting.fit(best.place, fitting.examples_of(best.place, rollouts), Rules(), text))
    return best, rollouts[0].scores


def test_a_config_loads_its_samples_in_the_order_in_which_they_were_tried(text):
    rollouts = [rollout_of([frame(*hud(score)) for score in np.repeat([0, 60, 120, 345], 8)], [])]
    place = following.candidates(rollouts, text, None)[0].place
    counter = fitting.fit(place, fitting.examples_of(place, rollouts), Rules(), text)
    found = Findings("a-v0", {"launch": {"command": ["true"]}}, SCREEN[2:], 30, score=counter, exit_ends=True)
    loaded = found.game().values["score"].places[0].reader.samples
    assert (
        [each.text for each in loaded] == [each.text for each in counter.samples] == ["0", "120", "345", "60"]
    )


def test_a_number_that_pushes_its_label_along_is_read(text):
    def status_bar(score):
        line = f"Level: 1   Score: {score}"
        return frame((line, (310 - cv2.getTextSize(line, cv2.FONT_HERSHEY_SIMPLEX, 0.7, 2)[0][0], 25)))

    scores = np.repeat([0, 7, 45, 98, 320, 610, 2960], 8).tolist()
    assert best_reading(text, list(map(status_bar, scores)))[1][3::8] == scores[3::8]


def test_ocr_follows_a_font_of_dots_that_the_recogniser_cannot_read(text):
    def dotted(score):
        pixels = frame(*hud(score))
        pixels[:, 96:][::2] = pixels[:, 96::2] = 0
        return pixels

    scores = np.repeat([0, 25, 48, 73, 96], 8).tolist()
    best = following.candidates([rollout_of(list(map(dotted, scores)), [])], text, None)[0]
    assert best.place.ocr and best.values == [scores[:: counters.STRIDE]]


def test_lines_in_the_box_after_an_ending_are_no_further_points(text):
    grid = frame()
    grid[9:27, 100:180:12] = grid[9:27, 101:180:12] = WHITE
    frames = [grid] * 3 + [frame(*hud(score)) for score in (35, 35, 900, 900)]
    follower = Follower(Counter(SCORE_BOX, Rules()))
    assert [follower.read(grid) for _ in range(3)][-1] == 1111111
    changed = episodes.changed_scores(frames, Follower(Counter(SCORE_BOX, Rules())), 30, text)
    assert set(changed) == {35, 900}


@pytest.mark.parametrize(("exited", "gaps"), [((True, True), [2, 2]), ((True, False), [])])
def test_an_exit_is_the_ending_only_if_every_game_ends_so(exited, gaps):
    rollouts = [rollout_of([frame()] * 3, [0, 5, None]) for _ in exited]
    rollouts[0].exited, rollouts[1].exited = exited
    assert endings.exits(rollouts) == gaps


@pytest.mark.parametrize("stays", [True, False])
def test_a_title_in_the_scores_box_is_the_opening_only_if_it_waits_for_input(text, stays):
    play = [frame(*hud(score)) for score in np.repeat([0, 60, 120, 345], 8)]
    place = following.candidates([rollout_of(play, [])], text, None)[0].place
    rollout = rollout_of([frame(("READY", (100, 25)))] * 4 + play, [])
    found = opening.find(place, Counter(SCORE_BOX, Rules()), [rollout], stays=stays)
    shown = [picture[..., :3].tolist() for picture in found.pictures] if found else []
    assert shown == [SCORE_BOX.crop(rollout[0]).tolist()] * stays


def test_the_label_before_a_number_wins_over_the_line_above_it():
    lines = [Line("hooks:10", Box(90, 0, 80, 22)), Line("score:0", Box(90, 16, 62, 18))]
    assert places._label(Box(148, 20, 7, 10), lines).text == "score"


def test_a_countdown_with_one_misreading_is_no_score():
    series = [Shown(value, "", SCORE_BOX) for value in (299, 2981, 297, 296, 295, 294)]
    place = places.Place(SCORE_BOX, None, None)
    assert counters.Candidate(place, [series]).merit < counters.ENOUGH


@pytest.mark.parametrize("hides", [False, True])
def test_other_writing_in_the_box_on_the_last_page_is_not_taken_for_points(text, hides):
    def game(final):
        page = frame(("GAME OVER", (90, 100)), *([("Jewels", (100, 25))] if hides else hud(final + 5)))
        frames = [frame(*hud(0))] * 20 + [frame(*hud(final))] * 20 + [page] * 20
        return rollout_of(frames, [0] * 20 + [final] * 20 + [final + 5] * 20)

    rollouts = list(map(game, (20, 30, 40)))
    (match,) = endings.EndingSearch(rollouts, SCORE_BOX, text).best([])
    match = final_score.LastPages(rollouts, SCORE_BOX, text).with_final_score(match)
    assert (match.ending.hides_score, match.hidden_steps) == (hides, hides)


@pytest.mark.parametrize(("ending", "steps"), [(None, 30), (130, 90)])
def test_only_a_wait_that_points_or_an_ending_followed_lengthens_the_limit(ending, steps):
    rollout = rollout_of([], [0] * 10 + [5] * 30 + [8] * 100)
    assert rollout.longest_wait(ending) == pytest.approx(steps * STEP_SECONDS)
