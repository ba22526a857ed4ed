"""All that is known of a game so far, and the config that says it."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from rewarderd import config
from rewarderd.config.pictures import write_picture
from rewarderd.config.short_steps import as_yaml, typed
from rewarderd.learn.draft import CONFIG, END_SCREENS, REPORT, SAMPLES
from rewarderd.model.errors import RewarderdError
from rewarderd.model.geometry import Box, Pixels
from rewarderd.model.spec import Game, Step, Wait
from rewarderd.vision.readers.checks import Rules
from rewarderd.vision.samples import Sample

SECONDS_WITHOUT_PROGRESS = 120  # so that an ending which was never seen, such as a win, still truncates
_ATARI_FRAMES = 108_000  # ALE's own limit; the host never misses an ending
_OPENING = "opening"  # a screen's name
_RESET_SECONDS = 30  # allowed beyond the route's own waits


class Unproven(RewarderdError):
    """`learn` cannot go on. The message says what it needs."""


class Counter(NamedTuple):
    box: Box
    rules: Rules
    samples: Sequence[Sample] = ()


class Icons(NamedTuple):
    box: Box
    picture: Pixels  # of one


class Ending(NamedTuple):
    name: str
    box: Box
    picture: Pixels  # RGB or RGBA
    words: str = ""
    score: Counter | None = None  # where this screen shows the final score, if not in its usual place
    hides_score: bool = False  # so that other writing in its box is not read


class Opening(NamedTuple):
    box: Box
    pictures: Sequence[Pixels]
    means_zero: bool  # or else it only hides the score, and may come back


@dataclass
class Findings:
    id: str
    source: dict[str, Any]  # the config's `launch` or `bundled`
    screen: tuple[int, int]
    fps: float
    view: Box | None = None
    route: tuple[Step, ...] = ()  # from the launch to the first frame of play
    keys: Sequence[str] = ()
    pointer: bool = False
    score: Counter | None = None
    lives: Counter | Icons | None = None
    opening: Opening | None = None
    endings: list[Ending] = field(default_factory=list)
    settle: float | None = None
    exit_ends: bool = False
    hidden_at_ending: float | None = None
    seconds_without_progress: int = SECONDS_WITHOUT_PROGRESS

    @property
    def actions(self) -> str:
        return " ".join([*self.keys, *["pointer"] * self.pointer])

    def game(self) -> Game:
        """Enough to play it, whether or not a reward is known."""
        with tempfile.TemporaryDirectory(prefix="rewarderd-learn-") as folder:
            self.write(Path(folder))
            if not self.score:
                with open(Path(folder, CONFIG), "a", encoding="utf-8") as file:
                    file.write("reward: [{per_second: 0}]\n")
            return config.load(folder)

    def write(self, folder: Path, heading: str = "") -> None:
        lines = [
            f"# {line.splitlines()[0]}"
            for line in (f"Written by `rewarderd learn`; see {REPORT}/.", heading)
            if line
        ]
        for key, value in self._entries(folder):
            if isinstance(value, dict):
                lines += ["", f"{key}:", *(f"  {name}: {_flow(each)}" for name, each in value.items())]
            else:
                lines.append(f"{key}: {_flow(value)}")
        (folder / CONFIG).write_text("\n".join([*lines, ""]), encoding="utf-8")

    def _entries(self, folder: Path) -> Iterator[tuple[str, Any]]:
        yield from {"id": self.id, "screen": list(self.screen), "fps": self.fps}.items()
        if self.view:
            yield "view", list(self.view)
        yield from (
            (key, each | {"exit_ends": True} if self.exit_ends else each) for key, each in self.source.items()
        )
        if self.keys or self.pointer:
            yield "actions", _given(keys=list(self.keys), pointer=self.pointer)
        if self.score:
            values = {"score": _value(self.score, folder, SAMPLES)}
            also = [
                {"only_on": ending.name} | _value(ending.score, folder, f"{END_SCREENS}/{ending.name}_score")
                for ending in self.endings
                if ending.score
            ]
            hiding = [each.name for each in self.endings if each.hides_score and not each.score]
            if self.opening and self.opening.means_zero:
                also.append({"only_on": _OPENING, "not_on": [each.name for each in self.endings], "is": 0})
            elif self.opening:
                hiding.append(_OPENING)
            values["score"] |= _given(not_on=hiding, hidden_at_ending=self.hidden_at_ending, also=also)
            yield "values", values | ({"lives": _lives(self.lives, folder)} if self.lives else {})
            yield "reward", [{"value": "score"}]
        if self.endings:
            screens = {ending.name: _screen(ending, folder) for ending in self.endings}
            yield "screens", screens | ({_OPENING: _opening(self.opening, folder)} if self.opening else {})
            yield "done", [{"screen": ending.name} for ending in self.endings]
        if self.settle is not None:
            yield "settle", self.settle
        if "bundled" in self.source:
            yield "limits", {"frames": _ATARI_FRAMES}
        else:
            yield "limits", {"seconds_without_progress": self.seconds_without_progress}
            waits = sum(step.seconds for step in self.route if isinstance(step, Wait))
            timeout = round(_RESET_SECONDS + waits)
            yield "reset", _given(relaunch=True, after_launch=list(map(as_yaml, self.route)), timeout=timeout)


def _flow(value: object) -> str:
    """On one line. The list keeps YAML from ending a lone scalar with `...`."""
    return yaml.safe_dump([value], default_flow_style=True, width=2**20, sort_keys=False).strip()[1:-1]


def _given(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def _value(counter: Counter, folder: Path, samples: str) -> dict[str, Any]:
    rules = counter.rules
    for sample in counter.samples:
        (folder / samples).mkdir(parents=True, exist_ok=True)
        write_picture(folder / samples / sample.name.replace("_learned", ""), sample.pixels)
    entries = _given(
        box=list(counter.box),
        colour=list(rules.colour or ()),
        samples=counter.samples and samples,
        blank=rules.blank,
        rises=rules.rises,
    )
    return entries if rules.starts_at is None else entries | {"starts_at": rules.starts_at}


def _lives(lives: Counter | Icons, folder: Path) -> dict[str, Any]:
    if isinstance(lives, Counter):
        return _value(lives._replace(samples=()), folder, "")
    return {"kind": "count", "box": list(lives.box), "picture": _picture("life", lives.picture, folder)}


def _screen(ending: Ending, folder: Path) -> dict[str, Any]:
    return {"picture": _picture(ending.name, ending.picture, folder), "at": [ending.box.x, ending.box.y]}


def _opening(opening: Opening, folder: Path) -> dict[str, Any]:
    names = [_picture(f"{_OPENING}_{n}", each, folder) for n, each in enumerate(opening.pictures, 1)]
    return {"picture": names, "at": [opening.box.x, opening.box.y]}


def _picture(name: str, pixels: Pixels, folder: Path) -> str:
    (folder / END_SCREENS).mkdir(exist_ok=True)
    write_picture(folder / (path := f"{END_SCREENS}/{name}.png"), pixels)
    return path


def in_words(steps: Iterable[Step]) -> str:
    """The inputs among `steps`, or `a wait` if there are none."""
    return ",".join(typed(step) for step in steps if not isinstance(step, Wait)) or "a wait"
