"""From the user's words to a game that starts: its `launch`, and the size of its screen."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import cv2

from rewarderd import config
from rewarderd.backends.emulated import atari, emulator
from rewarderd.config.problems import Problems
from rewarderd.learn.draft import CONFIG
from rewarderd.learn.live.context import Hints
from rewarderd.learn.live.findings import Ending, Findings
from rewarderd.learn.live.player import GameExited, Player, Players, steps_in
from rewarderd.model.controls import Controls
from rewarderd.model.errors import InputError, MissingProgramError, RewarderdError
from rewarderd.model.geometry import Box
from rewarderd.model.spec import NPM_FOLDER, Wait
from rewarderd.system.child import inherited_env

_PROGRAM_FPS, _PAGE_FPS, _ATARI_FPS = 30, 15, 60  # each tick of a page costs a screenshot
_MAX_FPS = 64  # a little above what a game for a screen of 60 Hz ever reaches
_USUAL_SCREEN = 640, 480
_FULL_SCREENS = _USUAL_SCREEN, (800, 600), (1024, 768)
_LARGE_SCREEN = 1280, 1024  # on which a program's window is measured
_WINDOW_SECONDS = 20  # of the game's time, for a window to open and show something
_SETTLE_SECONDS = 2  # after that, for the program to resize it, or to fail
# Some games ask for more than 24 rows, and OCR misreads the default font.
_TERMINAL = "xterm", "-fn", "9x15", "-geometry", "80x34+0+0", "-e"
_IN_FOLDER = "env", "-C"
_CURSES, _HEADER_BYTES = re.compile(rb"lib(ncurses|slang)|import curses"), 1 << 16
# Without a window manager, these get no keys and open at their least size. KDE's exit without a session bus.
_TOOLKIT = re.compile(rb"libQt\d(Gui|Widgets)|libgtk-|from (gi\.repository|PyQt\d|PySide\d)")
_WINDOW_MANAGER, _SESSION_BUS = "matchbox-window-manager", "dbus-run-session"
_DESKTOP_PROGRAMS = {_WINDOW_MANAGER: _WINDOW_MANAGER, _SESSION_BUS: "dbus-daemon"}  # and their packages
_ON_DESKTOP = "sh", "-c", f'"$0" -use_titlebar no & sleep 0.2; exec {_SESSION_BUS} "$@"', _WINDOW_MANAGER
_PAGES = (".html", ".htm", ".swf")
_ATARI_SETTLE = 0.1  # a cartridge draws its last points a few frames late


def is_playable(words: Sequence[str]) -> bool:
    """False for what can only be a recording, a video or a folder of frames."""
    path = Path(words[0])
    if len(words) > 1 or _has_config(words[0]) or _is_page(words[0]) or words[0].startswith(atari.PREFIX):
        return True
    if path.exists():
        return path.is_file() and os.access(path, os.X_OK) and path.suffix in ("", ".sh", ".py", ".AppImage")
    return path.name == words[0] and (not path.suffix or _which(words[0]) is not None)


def is_config(words: Sequence[str]) -> bool:
    """A program's name wins, or `learn --force --out NAME -- NAME` would go on from its last try."""
    return len(words) == 1 and _has_config(words[0]) and not _which(words[0])


def _has_config(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, CONFIG))


def describe(words: Sequence[str], game_id: str, screen: tuple[int, int] | None) -> Findings:
    if len(words) == 1 and words[0].startswith(atari.PREFIX) and not os.path.exists(words[0]):
        return _atari(words[0], game_id)
    if len(words) == 1 and _is_page(words[0]):
        page = words[0] if "://" in words[0] else os.path.abspath(words[0])
        return Findings(game_id, {"launch": {"page": page}}, screen or _USUAL_SCREEN, _PAGE_FPS)
    if (program := _which(words[0])) is None:
        raise InputError(f"{words[0]!r} is no program, page or recording; install it, or give its whole path")
    launch: dict[str, Any] = {"command": list(words), "max_fps": _MAX_FPS}
    if any(not os.path.isabs(word) and os.path.exists(word) for word in words):
        launch["command"] = [*_IN_FOLDER, os.getcwd(), *words]  # so that the config works from any folder
    if package := _package_of(program):
        launch["packages"] = [package]
    return Findings(game_id, {"launch": launch}, screen or _LARGE_SCREEN, _PROGRAM_FPS)


def resume(folder: Path, game_id: str, hints: Hints, say: Callable[[str], None]) -> tuple[Findings, Hints]:
    """What a config says already stands in for hints that are not given."""
    file, game = config.examine(problems := Problems(config.locate(folder)))
    for problem in problems.errors:  # it need not be complete
        say(f"passing over {problem}")
    if game.bundled:
        found = _atari(game.bundled, game_id)
    elif game.launch and file.launch:
        launch = file.launch.model_dump(exclude_unset=True, exclude={"exit_ends"})
        page = game.launch.page
        if page and page.folder and not page.address.startswith(NPM_FOLDER):
            launch["page"] = os.path.join(page.folder, unquote(page.address))
        elif not page:
            paths = {
                "command": list(game.launch.command),
                "env": dict(game.launch.env),
                "home": game.launch.home,
            }
            launch |= {key: value for key, value in paths.items() if value}
        screen = hints.screen or game.screen
        found = Findings(
            game_id,
            {"launch": launch},
            screen or _USUAL_SCREEN,
            _PAGE_FPS if page else _PROGRAM_FPS,
            game.view,
        )
        hints = hints._replace(screen=screen)
    else:
        raise InputError(f"{folder} does not say how its game starts; give it `launch`, or name the command")
    route = game.reset.after_launch
    route += (Wait(_SETTLE_SECONDS / 4),) if route and not isinstance(route[-1], Wait) else ()
    score = file.values.get("score")
    if not hints.names_actions:
        hints = hints._replace(keys=game.actions.keys, pointer=bool(game.actions.pointer))
    return found, hints._replace(
        box=hints.box or (score.box if score else None),
        start=hints.start or route,
    )


def open_window(found: Findings, fit_screen: bool) -> None:
    """Checks that a program starts, gives it a terminal if it needs one, and fits the screen to it."""
    launch = found.source["launch"]
    plain = launch["command"]
    program = plain[len(_IN_FOLDER) + 1 if tuple(plain[: len(_IN_FOLDER)]) == _IN_FOLDER else 0]
    if _uses(_TOOLKIT, program):
        _open_on_desktop(found, fit_screen)
        return
    ways = [plain, [*_TERMINAL, *plain]] if shutil.which(_TERMINAL[0]) else [plain]
    failures: dict[bool, RewarderdError] = {}
    for command in reversed(ways) if _uses(_CURSES, program) else ways:  # such a program may spin without one
        launch["command"] = command
        try:
            window, drawn = _window(found)
            break
        except RewarderdError as failure:
            failures[command is plain] = failure
    else:
        advice = ". If it runs in a terminal: sudo apt install xterm" * (len(ways) == 1)
        raise RewarderdError(f"{failures[True]}{advice}")
    if command is not plain:
        launch.pop("max_fps", None)  # a terminal presents no frames
        command.insert(1, "-hold")  # keeps the last page of a game that exits as it ends
        launch["packages"] = [*launch.get("packages", ()), "xterm", "xfonts-base"]
    if not fit_screen:
        return
    # A window that fills any screen gets the smallest one that it accepts. Some cut their picture to fit.
    uncut = [size for size in _FULL_SCREENS if drawn.width <= size[0] and drawn.height <= size[1]]
    fills = window.width >= _LARGE_SCREEN[0] and window.height >= _LARGE_SCREEN[1]
    for found.screen in [
        *(uncut or _FULL_SCREENS if fills else [(window.width, window.height)]),
        _LARGE_SCREEN,
    ]:
        with contextlib.suppress(RewarderdError):
            window, _ = _window(found)  # most windows centre themselves
            break
    found.screen = max(window.right, found.screen[0]), max(window.bottom, found.screen[1])
    if window != (screen := Box(0, 0, *found.screen)):
        found.view = window.overlap(screen)


def _open_on_desktop(found: Findings, fit_screen: bool) -> None:
    launch, packages = found.source["launch"], list(_DESKTOP_PROGRAMS.values())
    if not all(map(shutil.which, _DESKTOP_PROGRAMS)):
        raise MissingProgramError(
            f"a Qt or GTK game needs a window manager: sudo apt install {' '.join(packages)}"
        )
    plain = launch["command"]
    launch["command"] = [_SESSION_BUS, *plain]  # so that the window has the size that it asks for
    window, _ = _window(found)
    if fit_screen:
        found.screen = max(window.width, _USUAL_SCREEN[0]), max(window.height, _USUAL_SCREEN[1])
    launch |= {"command": [*_ON_DESKTOP, *plain], "packages": [*launch.get("packages", ()), *packages]}


def let_terminal_close(found: Findings) -> bool:
    """So that the exit shows, of a game that leaves no last page. False if it has no terminal."""
    command = found.source["launch"].get("command", [])
    if command[:2] != [_TERMINAL[0], "-hold"]:
        return False
    del command[1]
    return True


def _uses(library: re.Pattern[bytes], program: str) -> bool:
    with open(_which(program) or program, "rb") as file:
        return bool(library.search(file.read(_HEADER_BYTES)))


def _window(found: Findings) -> tuple[Box, Box]:
    """And the part of the screen that is not black."""

    def watch(player: Player) -> tuple[Box | None, Box]:
        player.launch(game, 0)
        for _ in range(steps_in(_WINDOW_SECONDS)):
            pixels = player.step(Controls())
            if (pixels != pixels[0, 0]).any():
                break
        player.perform([Wait(_SETTLE_SECONDS)])
        return player.backend.window(), Box(*cv2.boundingRect(player.look().max(axis=2)))

    try:
        with contextlib.closing(Players(game := found.game())) as players:
            window, drawn = players.run(watch)
    except GameExited as exited:
        raise RewarderdError(f"the game did not start: {exited}") from None
    if window is None:
        raise RewarderdError(f"the game opened no window in {_WINDOW_SECONDS} s")
    return window, drawn


def _atari(name: str, game_id: str) -> Findings:
    rom = name.removeprefix(atari.PREFIX)
    picture, text = emulator.picture(rom), Box.of(atari.ENDING_TEXT)
    return Findings(
        game_id,
        {"bundled": name},
        (picture.width, picture.height + text.height),
        _ATARI_FPS,
        view=picture,
        keys=emulator.action_keys(rom),
        endings=[Ending(atari.PAINTED_ENDING, text._replace(y=picture.bottom), atari.ENDING_TEXT)],
        settle=_ATARI_SETTLE,
    )


def _is_page(word: str) -> bool:
    return "://" in word or word.lower().endswith(_PAGES) or os.path.isfile(os.path.join(word, "index.html"))


def _which(program: str) -> str | None:
    return shutil.which(program, path=inherited_env()["PATH"])


def _package_of(program: str) -> str | None:
    """The Debian package of a game, to name on a machine that lacks it."""
    if Path(program).parent.name != "games" or not shutil.which("dpkg-query"):
        return None
    answer = subprocess.run(["dpkg-query", "--search", program], capture_output=True, text=True, check=False)
    return answer.stdout.partition(":")[0] if answer.returncode == 0 else None
