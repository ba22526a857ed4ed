"""`rewarderd learn`: write a config for a game, by playing it or from recorded play."""

import argparse
import sys
import time
from pathlib import Path

from rewarderd.config import short_steps
from rewarderd.learn import draft, report
from rewarderd.learn.live import command, launching
from rewarderd.learn.live.context import Hints
from rewarderd.learn.live.experiments import POINTER
from rewarderd.learn.ocr import load_ocr
from rewarderd.learn.steps import learn
from rewarderd.model.errors import InputError
from rewarderd.model.geometry import Box
from rewarderd.model.spec import MAX_FPS, MIN_FPS, Game, Press, Step, Wait
from rewarderd.recording import open_source
from rewarderd.recording.sources import RecordingSource
from rewarderd.system import flags

_FIRST_PAUSE, _PAUSE = 3, 1  # seconds before the first input of --start, and after each


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "`-- COMMAND...`, a URL, a page's file or atari/NAME to play; or a recording, video or PNG folder"
    parser.add_argument("source", metavar="SOURCE", help=text)
    parser.add_argument("arguments", metavar="ARGUMENT", nargs="*", default=[], help="the rest of COMMAND")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write the config")
    parser.add_argument("--box", metavar="X,Y,W,H", type=_box, help="where the score is (default: find it)")
    text = "the config's ticks a second (default: the game's or recording's own)"
    parser.add_argument("--fps", type=flags.within(float, MIN_FPS, MAX_FPS), help=text)
    parser.add_argument("--force", action="store_true", help="replace the config and pictures in DIR")
    add = parser.add_argument_group("for a game that it plays").add_argument
    add("--screen", metavar="WxH", type=flags.size, help="default: the window's size, or 640x480 for a page")
    add("--keys", metavar="KEY,...", type=_keys, help="the actions, such as Left,Right,Left+space,pointer")
    text = "the way from the launch to play: keys, clicks as XxY and waits as 2s, such as Down,Return,320x200"
    add("--start", metavar="STEP,...", type=_start, help=text)
    add(
        "--seconds", type=flags.within(float, 10, 86400), help=f"the time allowed (default {command.SECONDS})"
    )


def run(args: argparse.Namespace) -> int:
    return _play(args) if launching.is_playable([args.source, *args.arguments]) else _read_recording(args)


def _play(args: argparse.Namespace) -> int:
    began = time.monotonic()

    def say(text: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {text}", file=sys.stderr, flush=True)

    keys = [each for each in args.keys or () if each != POINTER]
    hints = Hints(args.screen, args.fps, keys, args.box, args.start, POINTER in (args.keys or ()))
    seconds = args.seconds or command.SECONDS
    words = [args.source, *args.arguments]
    problem = command.learn(words, args.out, hints, seconds=seconds, force=args.force, say=say)
    print(f"config: {args.out / draft.CONFIG}", f"report: {args.out / command.PAGE}", sep="\n")
    print(f"not proven: {problem}" if problem else "proven")
    return 1 if problem else 0


def _read_recording(args: argparse.Namespace) -> int:
    if given := [name for name in ("screen", "keys", "start", "seconds") if getattr(args, name)]:
        raise InputError(
            f"--{given[0]} is for a game that learn plays, and this is a recording; leave it out"
        )
    source = open_source(args.source, args.fps or Game.fps)
    if isinstance(source, RecordingSource) and not args.fps:
        source = open_source(args.source, source.recording.about.fps)
    ocr = load_ocr()
    result = learn(source, args.out, box=args.box, ocr=ocr, force=args.force)
    print(*report.lines(result, args.out, had_ocr=ocr is not None), sep="\n")
    return 0 if result.usable else 1


def _keys(text: str) -> list[str]:
    if not all(isinstance(step, Press) for step in _steps(text, other_than=POINTER)):
        raise argparse.ArgumentTypeError(
            "name only keys and `pointer` here; clicks and waits are for --start"
        )
    return list(dict.fromkeys(short_steps.items(text)))


def _start(text: str) -> tuple[Step, ...]:
    route: list[Step] = [Wait(_FIRST_PAUSE)]
    for step in _steps(text):
        route = [*route[:-1], step] if isinstance(step, Wait) else [*route, step, Wait(_PAUSE)]
    return tuple(route)


def _steps(text: str, other_than: str | None = None) -> list[Step]:
    try:
        return [short_steps.parse(each) for each in short_steps.items(text) if each != other_than]
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _box(text: str) -> Box:
    try:
        box = Box(*map(int, text.split(",")))
    except (TypeError, ValueError):
        raise argparse.ArgumentTypeError("write four whole numbers, such as 16,8,120,20") from None
    if min(box.x, box.y) < 0 or min(box.width, box.height) < 1:
        raise argparse.ArgumentTypeError("X and Y are at least 0, and W and H at least 1")
    return box
