"""How a seeded person's lips move through a word."""

import numpy as np

_LETTER_S = 0.15
# Opening from 0 to 1, and spread from -1 (pursed) to 1.
_VISEMES = {
    "a": (1.0, 0.2),
    "e": (0.55, 0.8),
    "i": (0.3, 1.0),
    "o": (0.75, -0.8),
    "u": (0.3, -1.0),
    "w": (0.15, -1.0),
    **dict.fromkeys("bmp", (0.0, 0.0)),
}
_OTHER_LETTERS = (0.2, 0.3)


class Speech:
    """Each person has their own timing and reach for each letter, and each take strays a little."""

    def __init__(self, word: str, person: int, take: int) -> None:
        strays = np.random.default_rng([person, take, 1])
        poses, lengths_s = [np.zeros(2)], [0.0]
        for letter in word.lower():
            habit = np.random.default_rng([person, ord(letter), 2]).uniform(0.65, 1.25, 3)
            habit *= strays.normal(1, 0.05, 3)
            poses.append(habit[:2] * _VISEMES.get(letter, _OTHER_LETTERS))
            lengths_s.append(_LETTER_S * habit[2])
        self._poses = np.array([*poses, np.zeros(2)])
        self._times_s = np.cumsum([*lengths_s, _LETTER_S])

    def lips(self, time_s: float) -> tuple[float, float]:
        """Opening and spread, that long after the word began."""
        opening, spread = (np.interp(time_s, self._times_s, pose) for pose in self._poses.T)
        return float(opening), float(spread)
