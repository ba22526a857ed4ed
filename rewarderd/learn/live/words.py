"""What the words on a game's screens usually mean. They only set the order in which things are tried."""

import re
from collections.abc import Iterable, Iterator

from rewarderd.learn.live.text import Line

START = re.compile(
    r"start|\bplay\b|play ?(game|now)|new ?game|begin|(1|one)[- ]?player|single|arcade|classic|campaign"
    r"|\bnew\b|^game$|local|normal|easy|medium|novice|continue|^ok\b|^go\b|^done$|^next$|^yes$"
)
MENU = re.compile(
    r"quit|exit|option|setting|config|credit|help|about|instruction|(high|top) ?scores|set ?up|versus"
    r"|\bmode\b|hall of|\bback\b|select|choose|menu|\bload\b|(2|two)[- ]?player|multi|network|editor"
    r"|\bhard\b|demo"
)
MENU_BAR = re.compile(r"^(game|file)\b(?! ?over)")
PROMPT = re.compile(r"press|\bhit\b|push|click|\btap\b|any key|insert coin|to (start|play|begin|continue)")
SKIP = re.compile(r"esc.*skip")
PAUSE = re.compile(r"paused|resume|(quit|exit) ?\?|are you sure|want to (end|quit|exit|leave)")
NAME_PROMPT = re.compile(r"\bname\b|initials")
# A game shows these only for a score that enters its table.
RECORD = re.compile(
    r"enter.*(name|initials)|your name|new (high|hi|top|record)|congratul|high ?scores|hall of"
)
FINAL = re.compile(r"game ?over")
ENDING = re.compile(
    r"game ?over|^over\b|you (lose|lost|died|are dead|win|won)|(try|play) again|retry|final score|your score"
    r"|time.{0,4} ?up|the end|defeat|to (start|play)\b|insert coin|restart|" + RECORD.pattern
)
SCORE = re.compile(r"sc[o0q][rb]e|points|\bpts\b|1 ?up|punkte|puntos|punti|\bp1\b")
LIVES = re.compile(r"live|life|ships|balls|\bmen\b|tries")
NOT_SCORE = re.compile(
    r"\bhi\b|hi.?sc|high|best|\btop\b|record|time|level|\blv|stage|wave|round|line|fps|fuel|ammo|speed|bonus"
    r"|next|shield|energy|health|bomb|moves|lap\b|left|" + LIVES.pattern
)
NUMBER = re.compile(r"(?<![\w.])\d+(?![\w.])")
ZERO = re.compile(r"(?<![\d.:/a-np-z])[0o]*0[0o]*(?![\d.:/a-np-z])")

_KEYS = {
    "space": ["space"],
    "spacebar": ["space"],
    "enter": ["Return"],
    "return": ["Return"],
    "ctrl": ["Control_L"],
    "control": ["Control_L"],
    "fire": ["space", "Control_L"],
    "up": ["Up"],
    "arrow": ["Right"],
}


def count(pattern: re.Pattern[str], lines: Iterable[Line]) -> int:
    return sum(bool(pattern.search(line.text)) for line in lines)


def name_a_score(lines: Iterable[Line]) -> bool:
    return any(SCORE.search(text) and not NOT_SCORE.search(text) for text, _ in lines)


def keys_named(text: str) -> Iterator[str]:
    """The keys in a line such as `press F1 to start` or `(N)ew game`."""
    for word in re.findall(r"[a-z0-9]+", text):
        yield from _KEYS.get(word, [word] if re.fullmatch(r"f[1-9]|f1[0-2]|.", word) else [])
