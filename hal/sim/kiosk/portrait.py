"""A seeded head seen from the front, as maps of colour and height.

Lengths here are millimetres of an average head, one to a pixel: x to the picture's right and y
down, from between the eyes. Height is towards the viewer. The figures are round ones for adults,
so the simulator tests logic and says nothing about error rates.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

Map = NDArray[np.float32]

SIZE = (220, 300)
ORIGIN = (110, 130)

_X, _Y = np.meshgrid(
    *(np.arange(n, dtype=np.float32) - o for n, o in zip(SIZE, ORIGIN, strict=True))
)
_LIGHTEST_SKIN, _DARKEST_SKIN = np.array([170, 190, 232]), np.array([65, 90, 135])
_ONE = np.float32(1)
_LOWER_FACE = slice(ORIGIN[1] + 50, None)


class Portrait:
    def __init__(self, person: int) -> None:
        rng = np.random.default_rng([person, 0])

        def about(mean: float, spread: float) -> float:
            return float(rng.uniform(mean - spread, mean + spread))

        self.metres_per_pixel = about(0.001, 0.00008)
        self._eye_x, self._nose_y, self._nose_width = about(32, 4), about(39, 7), about(17, 5)
        self._mouth_y, self._mouth_width = self._nose_y + about(31, 5), about(25, 5)
        self._lip = about(8.5, 3.5)
        width, chin_y = about(74, 8), self._mouth_y + about(43, 8)
        self._skin = _LIGHTEST_SKIN + rng.random() * (_DARKEST_SKIN - _LIGHTEST_SKIN)
        jaw = 1 - about(0.16, 0.14) * (_Y.clip(0) / chin_y) ** 2
        radius = (_X / (width * jaw)) ** 2 + np.abs(_Y / np.where(_Y > 0, chin_y, 112)) ** 2.8
        neck = (np.abs(_X) < 50) & (_Y > 0)
        self.outline: Map = ((radius < 1) | neck).astype(np.float32)
        skull = 75 * np.sqrt((1 - radius).clip(0)) + self._features(about(21, 4), chin_y)
        throat = 35 * np.sqrt((1 - (_X / 50) ** 2).clip(0)) * neck
        self._height = _blurred(np.maximum(skull, throat).astype(np.float32), 1.5)
        self._colour = self._shaded_skin(rng)
        self._colour[radius >= 1] *= 0.72
        hair = (about(80, 65) * np.array([about(0.75, 0.25), about(0.85, 0.1), 1.1])).astype(
            np.float32
        )
        hairline = (_X / (width - 5)) ** 2 + (_Y.clip(max=0) / about(72, 28)) ** 4
        _paint(self._colour, (1 - hairline) * -12 * (_Y < 12), hair)
        self._paint_eyes(
            hair, about(19, 6), about(3.6, 2.2), about(4.8, 1.6), rng.uniform(25, 95, 3)
        )
        stubble = max(0.0, about(0.1, 0.7))
        beard = _blurred(((self._nose_y + 15 - 0.005 * _X**2 < _Y) & (radius < 1)) * _ONE, 3)
        _paint(self._colour, stubble * beard, 0.6 * hair)
        lines = max(0.0, about(0.1, 0.4))
        for side in (-1, 1):
            crease = side * _X - self._nose_width - 0.55 * (_Y - self._nose_y)
            fold = 1 - ((crease - 2) / 2.5) ** 2 - ((_Y - self._nose_y - 18) / 20) ** 4
            _paint(self._colour, lines * fold, 0.3 * self._skin)
            _paint(self._colour, lines * _oval(side * self._eye_x, 12, 16, 3), 0.3 * self._skin)
            nostril = _oval(side * 0.55 * self._nose_width, self._nose_y + 8, 5, 2.6)
            _paint(self._colour, 1.5 * nostril, 0.3 * self._skin)

    def saying(self, opening: float, spread: float) -> tuple[Map, Map]:
        """Colour (BGR, 0 to 255) and height, with the lips in that pose."""
        colour, height = self._colour.copy(), self._height.copy()
        x, y = _X[_LOWER_FACE], _Y[_LOWER_FACE] - self._mouth_y
        across = (x / (self._mouth_width * (1 + 0.22 * spread))) ** 2
        arch = np.sqrt((1 - across).clip(0))
        gap = 20 * opening * arch
        upper, lower = -0.25 * gap, 0.75 * gap
        thickness = self._lip * (1 - 0.2 * spread) * arch
        bow = 0.8 - 0.2 * np.exp(-((x / 3.5) ** 2))
        lips = np.minimum(y - upper + bow * thickness, lower + 1.15 * thickness - y)
        inside = np.minimum(y - upper, lower - y) + 1.1 * (across < 1)
        face = colour[_LOWER_FACE]
        _paint(face, lips / 2, self._skin * np.array([0.66, 0.56, 0.8]) * 0.95)
        _paint(face, inside * (across < 1), np.array([25, 22, 50]))
        teeth = np.minimum(inside - 1.5, upper + 4.5 + 2 * spread - y)
        _paint(face, teeth * (across < 0.6), np.array([195, 205, 212]))
        height[_LOWER_FACE] += (2 - 2 * spread) * (lips / 4).clip(0, 1) - inside.clip(0, 7)
        return colour, height

    def _features(self, nose: float, chin_y: float) -> Map:
        along = np.interp(_Y, [-14, 0, self._nose_y, self._nose_y + 12], [0, 0.1, 1, 0])
        breadth = np.interp(_Y, [0, self._nose_y], [8, 0.75 * self._nose_width])
        height = nose * along * np.exp(-((_X / breadth) ** 2))
        height += 7 * _bump(0, self._mouth_y - 2, 28, 20) + 14 * _bump(0, chin_y - 16, 24, 16)
        for side in (-1, 1):
            height += 6 * _bump(side * 0.8 * self._nose_width, self._nose_y + 3, 6, 6)
            height -= 9 * _bump(side * (self._eye_x - 5), 0, 20, 13)
            height += 3 * _bump(side * 30, -21, 26, 8) + 4 * _bump(side * 45, 30, 20, 18)
        return np.asarray(height, np.float32)

    def _shaded_skin(self, rng: np.random.Generator) -> Map:
        down, across = np.gradient(self._height)
        lit = (0.92 + 0.4 * down - 0.08 * across) / np.sqrt(1 + down**2 + across**2)
        hollow = (self._height - _blurred(self._height, 7)).clip(-4, 2)
        mottle = _blurred(rng.standard_normal(_X.shape, np.float32), 3)
        shade = 0.4 + 0.58 * lit.clip(0) + 0.035 * hollow + 0.15 * mottle
        return np.asarray(shade[..., None] * self._skin, np.float32)

    def _paint_eyes(
        self, hair: Map, brow_y: float, brow: float, lid: float, iris: NDArray[np.float64]
    ) -> None:
        for x in (-self._eye_x, self._eye_x):
            arch = _Y + brow_y - ((_X - 1.1 * x) / 10) ** 2
            _paint(self._colour, 2 * (1 - ((_X - x) / 22) ** 4 - (arch / brow) ** 2), hair)
            _paint(self._colour, 0.4 * _oval(x, -3, 18, lid + 6), 0.45 * self._skin)
            _paint(self._colour, 4 * _oval(x, -1.2, 15.5, lid + 1.2), 0.2 * self._skin)
            eye = 4 * _oval(x, 0, 13.5, lid)
            _paint(self._colour, eye, np.array([190, 195, 205]))
            _paint(self._colour, np.minimum(eye, 4 * _oval(x, -0.5, 6.2, 6.2)), np.sort(iris))
            _paint(self._colour, 3 * _oval(x, -0.5, 2.8, 2.8), np.full(3, 12))


def _oval(x: float, y: float, half_width: float, half_height: float) -> Map:
    """1 at the centre and 0 on the rim."""
    return np.asarray(1 - ((_X - x) / half_width) ** 2 - ((_Y - y) / half_height) ** 2)


def _bump(x: float, y: float, half_width: float, half_height: float) -> Map:
    return np.asarray(np.exp(_oval(x, y, half_width, half_height).clip(-30) - 1))


def _paint(canvas: Map, cover: Map, colour: NDArray[np.number]) -> None:
    where = cover > 0
    canvas[where] += cover[where].clip(max=1)[:, None] * (colour - canvas[where])


def _blurred(plane: Map, sigma: float) -> Map:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)
