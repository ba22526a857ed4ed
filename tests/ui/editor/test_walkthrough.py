"""docs/walkthrough.md, step for step. With WALKTHROUGH_PICTURES=docs/images it takes that page's pictures."""

import base64
import functools
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import Keys

from rewarderd import config
from rewarderd.backends.emulated.bricks import Bricks
from rewarderd.model.geometry import Box
from tests.kit.agent import Agent
from tests.kit.browser import chromium
from tests.kit.daemon import start
from tests.kit.playing import true_scores
from tests.kit.waiting import wait_until

ROOT = Path(__file__).parents[3]
SCORE_BOX = (2, 1, 44, 19)


def photograph(browser, name):
    if folder := os.environ.get("WALKTHROUGH_PICTURES"):
        browser.driver.save_screenshot(f"{folder}/walkthrough-{name}.png")


@functools.cache
def every_score():
    game, drawn = Bricks(0), []
    for score in range(57):
        game.score = score
        game._open("game_over")
        drawn.append(Box(*SCORE_BOX).crop(game.pixels).copy())
    return drawn


def by_eye(data_url):
    """What a person sees in a picture of the score's box: the score that the game draws like that."""
    seen = np.asarray(Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2]))).convert("RGB"))
    (score,) = (score for score, drawn in enumerate(every_score()) if np.array_equal(drawn, seen))
    return score


def unread_crops(browser):
    script = (
        "return [...document.querySelectorAll('.crop:not(.done)')]"
        ".map(n => [n.dataset.id, n.querySelector('img').src])"
    )
    return {by_eye(picture): crop for crop, picture in browser.driver.execute_script(script)}


def shows_game_over(browser):
    script = (
        "return [...document.getElementById('picture').getContext('2d').getImageData(0, 85, 168, 1).data]"
    )
    return [244, 84, 104, 255] in np.reshape(browser.driver.execute_script(script), (-1, 4)).tolist()


def capture(browser, name, box, ends):
    browser.press("Capture a screen")
    browser.drag(*box)
    browser.fill("dialog [name=name]", name)
    if ends:
        browser.press("It ends the episode")
        photograph(browser, "screen")
    browser.press("Add", "dialog")
    browser.wait_for("#screen-cards .seen", name)


def record_enter(browser, name):
    browser.press("Record keys", f"[data-name={name}]")
    wait_until(lambda: browser.all("#banner")[0].is_displayed())
    browser.take_controls()
    browser.tap(Keys.RETURN)
    browser.wait_for("#banner kbd", "Return")
    browser.press("Keep")
    browser.wait_for(f"[data-name={name}] kbd", "Return")


def play_until_every_digit_has_shown(browser):
    def seen_nine():
        if shows_game_over(browser):
            browser.tap(Keys.RETURN)
        return max(unread_crops(browser), default=0) >= 9

    # The first points of this game may have come before there was a box, so play a whole one.
    wait_until(lambda: shows_game_over(browser), "the end of the game under way", seconds=300)
    browser.fill("select", "Half")
    browser.take_controls()
    browser.driver.execute_script((ROOT / "tests/kit/bricks_player.js").read_text())
    wait_until(seen_nine, "a score of 9", seconds=600)
    browser.driver.execute_script("stopPlaying()")
    browser.tap(Keys.LEFT + Keys.RIGHT)
    browser.fill("select", "Full")
    wait_until(lambda: shows_game_over(browser), "the end of the game")


@pytest.mark.thorough
@pytest.mark.timeout(900)
def test_the_walkthrough_leads_from_a_blank_folder_to_exact_rewards(tmp_path):
    folder, steps = tmp_path / "catch", []

    with start("edit", folder, "--bundled", "bricks") as editor, chromium() as browser:
        steps.append("Start the editor")
        browser.resize(1200, 760)
        browser.open(editor)

        steps.append("Capture the title screen")
        capture(browser, "title", (10, 74, 148, 38), ends=False)

        steps.append("Record the way into a game")
        record_enter(browser, "title")

        steps.append("Draw a box around the score")
        browser.press("Add a value")
        browser.drag(*SCORE_BOX)
        wait_until(lambda: browser.all("dialog canvas"))
        shown = by_eye(
            browser.driver.execute_script("return document.querySelector('dialog canvas').toDataURL()")
        )
        browser.fill("dialog [name=text]", str(shown))
        photograph(browser, "value")
        browser.press("Add", "dialog")
        wait_until(lambda: browser.all(f"figure[title='score/{shown}.png']"), "the first sample")

        steps.append("Play until every digit has shown")
        play_until_every_digit_has_shown(browser)

        steps.append("Check what it has learned")
        photograph(browser, "unread")
        while unread := unread_crops(browser):
            score = max(unread)
            field = f".crops [data-id='{unread[score]}'] input"
            learned = browser.all(field)[0].get_attribute("value")
            assert learned in ("", str(score))
            browser.fill(field, f"{'' if learned else score}{Keys.RETURN}")
            wait_until(lambda score=score: score not in unread_crops(browser), f"{score} to be learned")

        steps.append("Capture the ending")
        capture(browser, "game_over", (2, 80, 164, 28), ends=True)

        steps.append("Record the way to the next game")
        record_enter(browser, "game_over")

        steps.append("Choose the agent's keys")
        for key in ("Left", "Right"):
            browser.press(key, "#actions")
            browser.wait_for("#actions [aria-pressed=true]", key)

        steps.append("Try a reset, and save")
        browser.wait_for("#screen-cards .seen", "game_over")
        browser.press("Try a reset")
        browser.wait_for("#trial", "A new game was ready")
        assert "restarting" not in browser.text("#trial")
        assert not folder.exists()
        browser.press("Save")
        browser.wait_for("#saved", "Saved")
        photograph(browser, "saved")
        assert browser.complaints() == []

    steps.append("Check it and run it")
    check = subprocess.run(
        [sys.executable, "-m", "rewarderd", "check", folder], capture_output=True, text=True
    )
    assert (check.returncode, check.stderr) == (0, "")
    assert sorted(config.load(folder).actions.keys) == ["Left", "Right"]
    reader = config.load(folder).values["score"].places[0].reader
    assert [reader.read(drawn).value for drawn in every_score()] == list(range(57))
    truth = tmp_path / "scores"
    with (
        start("host", folder, "--lockstep", "--frame-skip", 8, "--score-file", truth) as host,
        Agent(host) as agent,
    ):
        agent.reset(seed=1)
        returns = [0]
        while len(returns) <= 20:
            agent.send("v0.agent.commit", {})
            reward = agent.read_until("v0.env.reward")[-1]["body"]
            returns[-1] += reward["reward"]
            returns += [0] * reward["done"]
    assert returns[:20] == true_scores(truth)
    assert sum(returns) > 0

    page = (ROOT / "docs/walkthrough.md").read_text()
    assert re.findall(r"^## \d+\. (.*)", page, re.MULTILINE) == steps
    assert (folder / "game.yaml").read_text() in page
