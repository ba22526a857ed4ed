"""The steps from a game that starts to a proven config."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rewarderd.learn.live import endings, launching, life_icons
from rewarderd.learn.live.attempt import SCORE_BY, Attempt
from rewarderd.learn.live.context import Context
from rewarderd.learn.live.experiments import Experiments
from rewarderd.learn.live.final_score import LastPages
from rewarderd.learn.live.findings import SECONDS_WITHOUT_PROGRESS, Counter, Ending, Findings, Unproven
from rewarderd.learn.live.player import STEP_SECONDS, GameExited, Players
from rewarderd.learn.live.proof import Proof
from rewarderd.learn.live.rollouts import FirstGame
from rewarderd.learn.live.screens import Screen, ScreenGraph
from rewarderd.learn.steps import flag
from rewarderd.model.errors import InputError, RewarderdError
from rewarderd.model.geometry import Box
from rewarderd.model.spec import DEFAULT_SETTLE

_LATER_GAMES_BY, _ENDINGS_BY, _MENDED_BY = 0.55, 0.78, 0.9  # shares of the time allowed
_IDLE_SECONDS = 90  # of a rollout that looks for an ending, after its active play
_PROOFS = 5  # each adds the episodes that failed to those from which the config is made
_LONGER_WAIT = 3  # times the longest time without points that a game was seen to outlast
_ROUNDS = 3  # of _GAMES, while no ending is found
_GAMES = 4  # that are played to the end, since a picture is made from what several endings share


class Learning:
    """Its attributes hold what has been found so far, for the config and the report."""

    def __init__(self, context: Context, found: Findings) -> None:
        self._context, self._launch = context, found
        self.graph: ScreenGraph | None = None
        self.attempt = Attempt(context, found, (), None)  # the one that came furthest
        self.proof: Proof | None = None
        self._rounds = 0  # of games played to the end

    @property
    def found(self) -> Findings:
        return self.attempt.found

    def run(self) -> None:
        """Raises Unproven, unless `found` has been proven."""
        context, launch = self._context, self._launch
        launch.fps = context.hints.fps or launch.fps
        if "command" in launch.source.get("launch", ()):
            launching.open_window(launch, fit_screen=not context.hints.screen)
        self.attempt = Attempt(context, launch, (), None)
        size = "{}x{}".format(*launch.screen)
        if context.hints.box and not Box(0, 0, *launch.screen).contains(context.hints.box):
            raise InputError(f"--box reaches outside the {size} screen; move or shrink it")
        context.say(f"the screen is {size}")
        with contextlib.closing(Players(launch.game())) as context.players:
            self._find_score()
            self._play_to_the_end()
            refuted: list[Ending] = []
            failed, problem = dict[str, bytes](), None
            for left in reversed(range(_PROOFS)):
                self._find_endings(refuted)
                with tempfile.TemporaryDirectory(prefix="rewarderd-learn-") as folder:
                    self.found.write(Path(folder))
                    files = {path.name: path.read_bytes() for path in Path(folder).rglob("*.*")}
                    if problem and files == failed:  # so the same seeds would fail again
                        raise Unproven(problem)
                    failed, self.proof = files, Proof(context, self.proof, keeps_frames=not launch.endings)
                    if (problem := self.proof.run(Path(folder))) is None:
                        return
                if (key := self.proof.missing_key) and context.hints.names_actions:
                    raise Unproven(f"the game goes on after a page that waits for {key}; add that to --keys")
                if launch.endings or not left or not context.has_time(_MENDED_BY):
                    raise Unproven(problem)
                context.say(f"not proven yet: {problem}")
                if key:
                    self.found.keys, self.found.endings = [*self.found.keys, key], []
                    context.say(f"a page waits for {key}, so playing with: {self.found.actions}")
                    self.attempt.rollouts.clear()
                    self._play_to_the_end()
                    continue
                refuted += [each for each in self.found.endings if self.proof.refutes(each.name)]
                self.attempt.rollouts += self.proof.counterexamples

    def _find_score(self) -> None:
        context, launch = self._context, self._launch
        tried: list[Attempt] = []
        for attempt, patient in self._attempts():
            self.attempt = attempt
            tried.append(attempt)
            if self.attempt.run(patient):
                return
            if (longer := self.attempt.longer_route) and self.attempt.experiments:
                self.attempt.longer_route = None
                self.attempt = Attempt(
                    context, launch, longer, Experiments(context.players, launch.game(), longer)
                )
                if context.has_time(SCORE_BY) and self.attempt.run(patient=False):
                    return
        self.attempt = max(tried, key=lambda each: each.promise, default=self.attempt)
        way = "found no screen on which the game is played; give the way there, as in --start Down,Return"
        raise Unproven(self.attempt.need or way)

    def _attempts(self) -> Iterator[tuple[Attempt, bool]]:
        """Each with whether to be patient, which it is once other screens have had a short try."""
        context, launch, game = self._context, self._launch, self._launch.game()
        if game.bundled:
            yield Attempt(context, launch, (), None), True
            return
        if route := context.hints.start:
            yield Attempt(context, launch, route, Experiments(context.players, game, route)), True
            return
        graph = self.graph = ScreenGraph(context.players, game, context.text)
        known, attempts = 0, dict[Screen, Attempt]()
        try:
            for screen in graph.search():
                if screen in attempts and attempts[screen].need:
                    yield attempts[screen], True
                elif screen and screen not in attempts:
                    attempts[screen] = Attempt(context, launch, screen.entry, screen.experiments)
                    yield attempts[screen], False
                elif known != (known := len(graph.screens)):
                    context.say(f"screens: {known}, after {len(graph.edges)} inputs")
                if not context.has_time(SCORE_BY):
                    return
        except GameExited as exited:
            raise RewarderdError(f"the game did not start: {exited}") from None
        if graph.is_frozen:
            raise Unproven("the game never changed its screen, for any key or click")

    def _play_to_the_end(self) -> None:
        context = self._context
        self._rounds += 1
        active = context.active_seconds() * self._rounds  # some games are never lost with no key pressed
        played = context.play(
            self.found, active + _IDLE_SECONDS, active, _ENDINGS_BY, _GAMES, _LATER_GAMES_BY
        )
        for rollout in played:
            self.attempt.rollouts.append(rollout)
            game = (
                f"a game of {len(rollout) * STEP_SECONDS:.0f} s scored {FirstGame.of(rollout.scores).final}"
            )
            context.say(f"  {game}; {rollout.ended or 'it was not seen to end'}")

    def _find_endings(self, refuted: list[Ending]) -> None:
        context, found, rollouts = self._context, self.found, self.attempt.rollouts
        found.endings = list(given := self._launch.endings)
        self.attempt.refit()
        assert found.score is not None
        if given:
            ends = {index: len(each) - 1 for index, each in enumerate(rollouts) if each.ended}
            matches = [endings.match_of(given[0], ends, rollouts)] if ends else []
        else:
            if endings.falls_in_play(rollouts):
                raise Unproven(
                    "the score falls during play; remove `rises`, and capture an ending in `rewarderd edit`"
                )
            menus = [each.pixels for each in self.graph.screens if each.offers_choices] if self.graph else []
            search = endings.EndingSearch(rollouts, found.score.box, context.text, menus)
            pages = LastPages(rollouts, found.score.box, context.text)
            matches = list(map(pages.with_final_score, search.best(refuted)))
            if any(each.hidden_steps and pages.show_more_points(each) for each in matches):
                raise Unproven(
                    "a page after the game shows more points than the score's box did; read it with `also`"
                )
            if endings.restart_at_once(rollouts) and endings.are_often_missed(matches, rollouts):
                matches = []
            exits = endings.exits(rollouts)
            found.exit_ends = bool(exits) and not matches
            if not (matches or exits or endings.restart_at_once(rollouts)):
                if context.has_time(_ENDINGS_BY) and self._rounds < _ROUNDS:
                    if any(each.ended for each in rollouts) and launching.let_terminal_close(found):
                        rollouts.clear()
                    self._play_to_the_end()
                    self._find_endings(refuted)
                    return
                if not any(each.ended for each in rollouts):
                    raise Unproven("no game was seen to end in the time allowed; raise --seconds")
                raise Unproven("found no picture that marks a game's end; capture one with `rewarderd edit`")
            found.endings = [each.ending for each in matches]
            late = max((each.late_steps for each in matches), default=0)
            found.settle = round(DEFAULT_SETTLE + (late + 1) * STEP_SECONDS * (late > 0), 2)
        hidden = min(max((each.hidden_steps for each in matches), default=0), endings.MOST_HIDDEN_STEPS)
        hidden = max(endings.exits(rollouts)) if found.exit_ends else hidden
        found.hidden_at_ending = round((hidden + 1) * STEP_SECONDS, 2) if hidden else None
        ends = {index: at for each in matches for index, at in each.onsets.items()}
        wait = max(each.longest_wait(ends.get(index)) for index, each in enumerate(rollouts))
        found.seconds_without_progress = max(SECONDS_WITHOUT_PROGRESS, round(_LONGER_WAIT * wait))
        if not isinstance(found.lives, Counter):
            found.lives = life_icons.find(
                [
                    (each, min(ends.get(index, len(each)), FirstGame.of(each.scores).last_shown))
                    for index, each in enumerate(rollouts)
                    if each.ended or index in ends
                ]
            )
        for ending, onsets, *_ in matches:
            context.say(
                f"{len(onsets)} games ended on {ending.words or 'the picture'!r} at {flag(ending.box)}"
            )
