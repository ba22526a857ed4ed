"""How `learn` weighs what it has seen."""

import itertools
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rewarderd.learn.live import counters, life_icons, screens, words
from rewarderd.learn.live.attempt import Attempt
from rewarderd.learn.live.context import Hints
from rewarderd.learn.live.episodes import Episode
from rewarderd.learn.live.findings import Findings, in_words
from rewarderd.learn.live.places import Place, Shown
from rewarderd.learn.live.proof import Proof
from rewarderd.learn.live.rollouts import FirstGame, Rollout
from rewarderd.learn.live.second_reading import Check, misreading
from rewarderd.learn.live.text import Line, digit_runs
from rewarderd.model.geometry import Box
from rewarderd.model.spec import Wait
from rewarderd.vision.segment.search import Contrast

SCORES = [0, 0, 10, 30, 30, 70, 90, 90], [0, 20, 20, 20, 50, 50, 60, 80]
CLOCK = [list(range(8))] * 2


def number(x, series, label=None):
    box = Box(x, 0, 9, 9)
    shown = [[None if value is None else Shown(value, str(value), box) for value in each] for each in series]
    return counters.Candidate(Place(box, Contrast(1), label and Line(label, box)), shown)


def chosen(*numbers, written=()):
    ranked, lines = sorted(numbers, key=lambda each: -each.merit), [Line(text, None) for text in written]
    return [each.place.box.x for each in counters.scores(ranked, lines)]


def test_the_score_is_told_from_a_clock_a_level_and_a_best_score():
    level = [[1, 1, 1, 1, 2, 2, 2, 2]] * 2
    assert chosen(number(0, CLOCK), number(20, level), number(40, SCORES, "best"), number(60, SCORES)) == [60]


def test_a_clock_is_the_score_only_if_nothing_else_counts():
    assert chosen(number(0, CLOCK)) == [0]
    assert chosen(number(0, CLOCK, "time")) == []
    assert chosen(number(0, CLOCK), number(20, [[0] * 8] * 2)) == []


def test_no_other_counter_is_taken_while_the_one_called_score_has_not_moved():
    assert chosen(number(0, SCORES), number(20, [[0] * 8] * 2, "score")) == []


def test_a_number_with_another_name_is_not_taken_for_a_score_that_was_not_found():
    assert chosen(number(0, SCORES, "filled"), written=["filled", "best score"]) == [0]
    assert chosen(number(0, SCORES, "filled"), written=["filled", "score:"]) == []


def test_lives_count_down_by_one_and_come_back_with_the_next_game():
    assert number(0, [[3, 3, 2, 1, None, 3, 3, 2], [3, 2, 2, 1, 1, 1, 0, 0]]).is_lives
    assert not number(0, [[9, 7, 4, 3, 1, 0, 0, 0]] * 2).is_lives


def test_a_count_of_what_is_left_to_collect_is_not_the_lives():
    score = number(0, [[0, 0, 1, 1, 2, 2, 2, 3], [0, 1, 1, 1, 1, 1, 2, 2]])
    gems = number(0, [[9, 9, 8, 8, 7, 7, 7, 6], [9, 8, 8, 8, 8, 8, 7, 7]])
    lives = number(0, [[3, 3, 2, 2, 2, 1, 1, 1], [3, 3, 3, 2, 2, 1, 1, 1]])
    assert gems.is_lives and counters.lives([gems, lives], score) is lives


@pytest.mark.parametrize(("pictures", "promising"), [(3, False), (40, True)])
def test_a_score_in_the_status_bar_of_a_still_screen_is_no_sign_of_play(pictures, promising):
    attempt = Attempt(SimpleNamespace(hints=Hints()), Findings("a-v0", {}, (8, 8), 30), (), None)
    attempt.counters, attempt.rollouts = [number(0, [[0] * 10], "score")], [Rollout(0)]
    for step in range(40):
        attempt.rollouts[0].append(np.full((8, 8, 3), step % pictures, np.uint8))
    assert attempt.promise[1] == promising


def test_keys_are_tried_again_after_a_click_for_the_focus_though_the_pointer_plays():
    def experiments(keys, pointer):
        return SimpleNamespace(repeats=lambda: True, actions=lambda: (keys, pointer), delay=0)

    context = SimpleNamespace(hints=Hints(), say=print)
    attempt = Attempt(context, Findings("a-v0", {}, (8, 8), 30), (Wait(1),), None)
    attempt._with_focus = iter([experiments(["Left", "Right"], False), None]).__next__
    assert attempt._find_actions(experiments([], True))
    assert attempt.found.actions == "Left Right"


def test_a_position_that_wraps_around_is_no_score():
    assert chosen(number(0, [[0, 1, 2, 3, 4, 5, 6, 7, 8], [0, 15, 14, 13, 12, 13, 14, 15, 15]])) == []
    assert chosen(number(0, [[0, 1, 2, 3, 4, 5, 6, 7, 8], [0, 5, 14, 15, 16, 17, 18, 0, 0]])) == [0]


def test_escape_is_tried_where_the_words_say_that_it_skips():
    def keys(text):
        box = Box(0, 0, 90, 9)
        return {in_words(steps) for steps, _ in screens._inputs([Line(text, box)], box)}

    assert "Escape" in keys("press [escape] to skip") - keys("press escape to quit")


def test_a_second_player_is_a_rival_and_a_copy_of_the_score_is_not():
    best, other, copy = number(0, SCORES), number(40, SCORES[::-1]), number(80, SCORES)
    assert counters.rivals(best, [other, copy]) == [other]


@given(st.lists(st.integers(1, 50), max_size=20), st.integers(0, 9), st.lists(st.integers(0, 99), max_size=9))
def test_a_course_ends_where_the_score_starts_again(gains, hidden, next_game):
    totals = np.cumsum([0, 5, *[0] * 9, 1, *gains]).tolist()
    first = FirstGame.of([*totals, totals[-1], *[None] * hidden, *[0] * 9, *next_game])
    assert first == (len(totals) - 1, len(totals), len(totals) + 1 + hidden, totals[-1])


def test_a_brief_misreading_is_neither_a_gain_nor_a_new_game():
    assert FirstGame.of([0, 20, 20, 0, 20, 30, 9030, 30, 30]) == (5, 8, None, 30)


def test_a_rollout_gives_back_its_frames_and_counts_those_that_repeat():
    frames = [np.full((4, 6, 3), shade, np.uint8) for shade in (1, 2, 3, 2, 3)]
    rollout = Rollout(0)
    for pixels in frames:
        rollout.append(pixels)
    assert (np.array_equal(list(rollout), frames), rollout.repeated) == (True, 2)


def checks(agreed, disputed=()):
    return [Check(v, None, "", "agrees") for v in agreed] + [
        Check(v, None, "?", "disputes") for v in disputed
    ]


@pytest.mark.parametrize(
    ("readings", "unexplained"),
    [
        (checks([0, 10, 20, 50, 70, 120], [170]), False),  # OCR's own mistake
        (checks([0, 10, 20, 50, 70, 120], [30, 130]), True),  # one glyph, wherever it shows
        (checks([0, 10, 20, 50, 70, 90], [120]), True),  # the only long number
        (checks([0, 10], [100, 110]), True),
        (checks([0]), True),
    ],
)
def test_a_dispute_counts_if_it_follows_a_glyph_or_a_length(readings, unexplained):
    assert bool(misreading(readings)) == unexplained


@pytest.mark.parametrize(
    ("text", "run"),
    [("score: 1,250", "1250"), ("oo12o", "00120"), ("1 2 0", "120"), ("lives o", "0"), ("s3", "3")],
)
def test_numbers_are_found_in_what_ocr_reads(text, run):
    assert run in digit_runs(text)


def test_keys_are_found_in_a_prompt():
    assert list(words.keys_named("press f1 or enter to start a (n)ew game")) == ["f1", "Return", "a", "n"]


def test_a_minus_sign_that_we_miss_is_disputed_and_a_border_is_not():
    def checks(*texts):
        return [Check(value, None, text, "agrees") for value, text in enumerate(texts)]

    assert "a minus sign" in misreading(checks("e: o", "e: -1", "e: -2"))
    assert misreading(checks("-0", "-1", "-2")) is None


def test_a_new_proof_begins_with_the_seeds_that_failed_before():
    context = SimpleNamespace(
        seeds=itertools.count(7), has_time=lambda share: True, active_seconds=lambda: 25
    )
    first = Proof(context)
    first.episodes = [
        Episode(1, Rollout(1), total=5, reason="ended"),
        Episode(2, Rollout(2), reason="ended", unconfirmed="covered"),
    ]
    jobs = Proof(context, Proof(context, first))._jobs(emulated=False)
    assert [next(jobs), next(jobs)] == [[(2, False)], [(7, False), (8, False)]]


def test_lives_are_found_as_icons_and_a_thing_that_is_eaten_is_not():
    def game(losses):
        rollout = Rollout(0)
        for at in range(60):
            pixels = np.zeros((120, 160, 3), np.uint8)
            for life in range(3 - sum(at > each for each in losses)):
                cv2.circle(pixels, (100 + 14 * life, 10), 4, (0, 255, 0), -1)
            for dot in range(4 * (at < 30)):
                cv2.rectangle(pixels, (20 + 14 * dot, 60), (29 + 14 * dot, 69), (255, 255, 0), -1)
            rollout.append(pixels)
        return rollout, 59

    assert life_icons.find([game([10, 40]), game([25, 33])]).box == (95, 5, 39, 11)
    assert life_icons.find([game([]), game([])]) is None


def test_points_that_only_the_last_frame_shows_fail_the_proof_unless_ocr_agrees():
    proof = Proof(SimpleNamespace(active_seconds=lambda: 25))
    episode = Episode(3, Rollout(3), total=1, reason="ended", last_points=Check(1, None, "jewels", "unsure"))
    assert proof._fault(episode) == "seed 3 paid for 1 on its last frame, where OCR reads 'jewels'"
