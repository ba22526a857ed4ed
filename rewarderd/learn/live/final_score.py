"""Where the pages after a game show its score, if its box does not."""

from collections.abc import Iterator, Sequence

from rewarderd.learn.live import words
from rewarderd.learn.live.endings import EndingMatch, match_of
from rewarderd.learn.live.fitting import fit
from rewarderd.learn.live.places import Example, Place, PlaceReader, written_places
from rewarderd.learn.live.rollouts import FirstGame, Rollout
from rewarderd.learn.live.second_reading import ocr_agrees
from rewarderd.learn.live.text import Ocr
from rewarderd.model.geometry import Box
from rewarderd.vision.readers.checks import Rules

_PAGE_STEPS = 4  # after the score has gone, by when the next page is drawn
_DELAYS = (1, 10)  # steps after an ending


class LastPages:
    def __init__(self, rollouts: Sequence[Rollout], score_box: Box, text: Ocr) -> None:
        self._rollouts, self._score_box, self._text = rollouts, score_box, text

    def with_final_score(self, match: EndingMatch) -> EndingMatch:
        """A page that hides the score's box may show it elsewhere, with points that the box never did.

        What was read in the box on such a page is taken out of the rollouts.
        """
        if self._hides_score(match):
            for index, at in match.onsets.items():
                scores = self._rollouts[index].scores
                scores[at:] = [None] * len(scores[at:])
            match = match_of(match.ending._replace(hides_score=True), match.onsets, self._rollouts)
        most = max(map(self._final, match.onsets))
        for delay in _DELAYS if match.hidden_steps else ():
            pages = {index: at + delay for index, at in match.onsets.items()}
            for place, shown, extras in self._scores_on(pages):
                if max(extras) <= most and (score := fit(place, shown, Rules(), self._text)):
                    return EndingMatch(match.ending._replace(score=score), match.onsets, 0, delay)
        return match

    def show_more_points(self, match: EndingMatch) -> bool:
        """Whether a page after the score has gone, such as a table, shows points that its box never did."""
        pages = {index: self._first_game(index).last_shown + _PAGE_STEPS for index in match.onsets}
        return any(place.says(words.SCORE) and any(extras) for place, _, extras in self._scores_on(pages))

    def _first_game(self, index: int) -> FirstGame:
        return FirstGame.of(self._rollouts[index].scores)

    def _final(self, index: int) -> float:
        return self._first_game(index).final or 0

    def _hides_score(self, match: EndingMatch) -> bool:
        """Whether all that our reader finds in the box on this page is other writing, as OCR tells."""
        for index, onset in match.onsets.items():
            rollout, restart = self._rollouts[index], self._first_game(index).restart
            read = [(at, value) for at, value in enumerate(rollout.scores[:restart]) if value is not None]
            before = next((value for at, value in reversed(read) if at < onset), None)
            on_page = {value: at for at, value in read if at >= onset}
            if any(
                value == before or ocr_agrees(value, rollout[at], self._score_box, self._text)
                for value, at in on_page.items()
            ):
                return False
        return True

    def _scores_on(self, pages: dict[int, int]) -> Iterator[tuple[Place, list[Example], list[float]]]:
        """Numbers on these frames, by rollout, that may be final scores, and what each adds to the box's."""
        order = sorted(pages, key=self._final, reverse=True)
        frames = [self._rollouts[i][min(pages[i], len(self._rollouts[i]) - 1)] for i in order]
        found = written_places(frames[0], self._text.lines(frames[0]))
        for place in sorted(found, key=lambda place: not place.says(words.SCORE)):
            shown = list(PlaceReader(place, Box.of(frames[0])).examples(frames))
            if len(shown) == len(frames) and not place.says(words.NOT_SCORE):
                values = [each.value for _, each in shown]
                extras = [value - self._final(index) for value, index in zip(values, order, strict=True)]
                # What is the same after every game is an entry that a table came with.
                if min(extras) >= 0 and (len(set(values)) > 1 or not any(extras)):
                    yield place, shown, extras
