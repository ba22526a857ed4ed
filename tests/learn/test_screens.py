"""The search for the screen that is played on."""

import contextlib
import sys

import pytest

from rewarderd.learn.live import launching
from rewarderd.learn.live.experiments import Experiments
from rewarderd.learn.live.findings import in_words
from rewarderd.learn.live.player import Players
from rewarderd.learn.live.screens import ScreenGraph
from rewarderd.learn.live.text import Ocr
from rewarderd.model.spec import Wait

# A menu with no word to go by: only a click on its icon opens a dialog, and only `k` closes that.
GAME = """
import pygame
pygame.init()
screen, font, page = pygame.display.set_mode((320, 240)), pygame.font.Font(None, 40), 0
icon = pygame.Rect(250, 170, 40, 40)
while True:
    for event in pygame.event.get():
        if page == 0 and event.type == pygame.MOUSEBUTTONUP and icon.collidepoint(event.pos):
            page = 1
        elif page == 1 and event.type == pygame.KEYDOWN and event.key == pygame.K_k:
            page = 2
    screen.fill("black")
    if page == 0:
        screen.fill("yellow" if icon.collidepoint(pygame.mouse.get_pos()) else "green", icon)
        pygame.draw.circle(screen, "red", (60, 180), 30)
    screen.blit(font.render(["Hedgehog", "Choose wisely", "Score 0"][page], True, "white"), (40, 40))
    pygame.display.flip()
    pygame.time.wait(30)
"""


def test_an_icon_and_a_key_that_no_words_name_are_found():
    game = launching.describe([sys.executable, "-c", GAME], "icon-v0", (320, 240)).game()
    with contextlib.closing(Players(game)) as players:
        graph = ScreenGraph(players, game, Ocr())
        played = next(screen for screen in graph.search() if screen and screen.shows_no_points)
    assert in_words(played.route) == "270x190,k"


SHOOTER = """
import pygame
pygame.init()
screen, x = pygame.display.set_mode((160, 120)), 80
while True:
    pygame.event.pump()
    held = pygame.key.get_pressed()
    x += held[pygame.K_RIGHT] - held[pygame.K_LEFT]
    screen.fill("black")
    screen.fill("red" if held[pygame.K_m] else "white", (x, 100, 8, 8))
    pygame.display.flip()
    pygame.time.wait(60)
"""


@pytest.mark.thorough
def test_a_letter_is_found_as_the_button_on_a_second_look():
    game = launching.describe([sys.executable, "-c", SHOOTER], "shooter-v0", (160, 120)).game()
    with contextlib.closing(Players(game)) as players:
        experiments = Experiments(players, game, [Wait(0.3)])
        assert experiments.steers() and experiments.repeats()
        assert experiments.actions() == (["Left", "Right"], False)
        assert experiments.with_rare_buttons(["Left", "Right"]) == ["Left", "Right", "m", "Left+m", "Right+m"]


def test_a_qt_game_takes_keys_without_a_click():
    found = launching.describe(["2048-qt"], "qt-v0", None)
    launching.open_window(found, fit_screen=True)
    assert found.screen == (640, 740)
    with contextlib.closing(Players(game := found.game())) as players:
        assert Experiments(players, game, [Wait(2)]).steers()
