"""The camera's background model in plain NumPy, bit for bit, for a mount that does not shake."""

import cv2
import numpy as np

ONE, TOP, UNIT_GAIN, ABSORBED = 64, 255 * 64, 1024, 8192


def planes_of(image):
    if image.ndim == 2:
        return image[None].astype(int)
    b, g, r = image.astype(int).transpose(2, 0, 1)
    return np.stack([((b + r + 1) // 2 + g + 1) // 2, (b - g) // 2 + 128, (r - g) // 2 + 128])


def colours_of(planes, one):
    if len(planes) == 1:
        return planes
    blue, red = planes[1:] - 128 * one
    green = planes[0] - (blue + red) // 2
    return np.stack([green + 2 * blue, green, green + 2 * red]).clip(0, 255 * one)


def moved(plane, dy, dx, mode="edge"):
    height, width = plane.shape
    return np.pad(plane, 5, mode)[5 + dy : 5 + dy + height, 5 + dx : 5 + dx + width]


def slopes(plane, span):
    across = moved(plane, 0, span) - moved(plane, 0, -span)
    return np.stack([across, moved(plane, span, 0) - moved(plane, -span, 0)])


def luma_and_chroma(planes):
    """The largest size in luma, then the largest in blue and red."""
    return np.stack([abs(part).max(0) for part in (planes[:1], planes[1:]) if len(part)])


def median(values):
    return np.sort(values)[len(values) // 2]


def toned(value, gain, offset=0):
    return ((value * gain + UNIT_GAIN // 2) // UNIT_GAIN + offset).clip(0, TOP)


def fit_tone(learnt, seen):
    usable = (learnt >= 4 * ONE) & (np.maximum(learnt, seen) < 250 * ONE)
    learnt, seen = learnt[usable], seen[usable]
    if len(seen) < 16:
        return UNIT_GAIN, 0
    gain = min(median((UNIT_GAIN * seen + learnt // 2) // learnt), 16 * UNIT_GAIN - 1)
    errors = abs(seen - toned(learnt, gain))
    x, y = (values[errors <= 3 * median(errors)] for values in (learnt, seen))
    rise, run = (len(x) * (x @ other) - x.sum() * other.sum() for other in (y, x))
    slope = np.clip(UNIT_GAIN * rise // (run + 1), gain // 2, min(2 * gain, 16 * UNIT_GAIN - 1))
    offset = int((y.sum() - slope * x.sum() // UNIT_GAIN) / len(x))
    line_error = median(abs(seen - toned(learnt, slope, offset)))
    return (slope, offset) if 3 * line_error + ONE < 2 * median(errors) else (gain, 0)


def reached(certain, changed, from_border):
    """Down each column: where a run of changed pixels has passed a certain one."""
    rows = [np.full(certain.shape[1], from_border)]
    for certain_row, changed_row in zip(certain, changed, strict=True):
        rows.append(changed_row & (certain_row | rows[-1]))
    return np.array(rows[1:])


def cleaned(certain, changed):
    shape = np.ones_like(certain)
    for turns in range(4):
        turned = reached(np.rot90(certain, turns), np.rot90(changed, turns), turns % 2 == 0)
        shape &= np.rot90(turned, -turns)
    near = range(-2, 3)
    votes = sum(moved(shape, dy, dx, "constant").astype(int) for dy in near for dx in near)
    return cv2.morphologyEx(np.uint8(votes >= 12), cv2.MORPH_CLOSE, np.ones((5, 5))) > 0


def part(value, dt_s, memory_s, weight):
    rate = (int(32767 * dt_s / (memory_s + dt_s / 2)) * weight // 1).astype(int)
    return (value * rate + 2**14) >> 15


class BackgroundTwin:
    def __init__(self, image):
        seen = planes_of(image)
        luma = seen[0]
        self.detail = min(1 + min(luma.shape) // 320, 3)
        self.mean = seen * ONE
        rough = sum(abs(moved(luma, dy, dx) - luma) for dy in (-2, 0, 2) for dx in (-2, 0, 2))
        spreads = [(4 * rough).clip(3 * ONE, 64 * ONE), np.full_like(luma, 2 * ONE)]
        self.spread = np.stack(spreads[: len(seen)])
        self.covered, self.mask = np.zeros_like(luma), np.zeros(luma.shape, bool)
        self.age_s = self.unlearnt_s = self.settled_s = 0.0

    def apply(self, image, dt_s, hold=()):
        seen, held = planes_of(image), np.zeros_like(self.mask)
        for x0, y0, x1, y1 in hold:
            held[y0:y1, x0:x1] = True
        self._follow_light(seen, held)
        certain, changed = self._classify(seen)
        self.mask = cleaned(certain, changed)
        self.settled_s += dt_s
        self.unlearnt_s += dt_s
        if self.unlearnt_s > min(0.24, self.age_s / 4):
            self._learn(seen, held, self.mask | held & changed, min(self.unlearnt_s, 0.5))
            self.age_s, self.unlearnt_s = self.age_s + self.unlearnt_s, 0.0
        return self.mask * np.uint8(255)

    def image(self):
        return colours_of(self._due(), 1).transpose(1, 2, 0)

    def _due(self):
        return (self.mean + ONE // 2) // ONE

    def _limits(self):
        slope = luma_and_chroma(np.stack([abs(slopes(plane, 1)).max(0) for plane in self._due()]))
        quarters, floor = np.array([[10, 14], [3, 4]])[:, : len(slope), None, None]
        return np.minimum(np.maximum(self.spread * quarters // (4 * ONE), slope // 4) + floor, 255)

    def _follow_light(self, seen, held):
        height, width = held.shape
        y, x = np.mgrid[:18, :24]
        y, x = (2 * y + 1) * height // 36, (2 * x + 1) * width // 48
        y, x = y[~self.mask[y, x]], x[~self.mask[y, x]]
        now, due = seen[:, y, x], self._due()[:, y, x]
        limits = self._limits()[[0, 1, 1][: len(seen)]][:, y, x]
        up, down = (now > due + 1).sum(1), (now < due - 1).sum(1)
        most, unclipped = np.maximum(up, down), (np.minimum(now, due) < 250).sum(1)
        if ((2 * most > unclipped) & (2 * abs(up - down) > most)).any():
            self._relight(seen, y, x)
        swamped = len(y) < 18 * 24 // 3
        upheaval = (3 * (abs(now - due) > 2 * limits).sum(1) > len(y)).any()
        if (upheaval or swamped) and self.settled_s >= 0.5:
            reach = np.ones((24 * self.detail + 1,) * 2)
            free = ~held & (swamped | (cv2.dilate(np.uint8(self.mask), reach) == 0))
            self.mean[:, free], self.covered[free], self.settled_s = seen[:, free] * ONE, 0, 0.0

    def _relight(self, seen, y, x):
        learnt, fine = colours_of(self.mean, ONE), colours_of(seen * ONE, ONE)
        tones = [fit_tone(was[y, x], now[y, x]) for was, now in zip(learnt, fine, strict=True)]
        lit = np.stack([toned(plane, *tone) for plane, tone in zip(learnt, tones, strict=True)])
        now, slack = colours_of(seen, 1) * ONE, 40 * self._limits()[0]
        borne_out = lit.clip(now - slack, now + slack).clip(*np.sort([lit, learnt], axis=0))
        self.mean = np.where(self.mask, lit, borne_out)
        if len(seen) == 3:
            b, g, r = self.mean
            chroma = np.minimum((np.stack([b, r]) - g) // 2 + 128 * ONE, TOP)
            self.mean = np.stack([(b + 2 * g + r + 2) // 4, *chroma])
        gain = tones[len(seen) // 2][0]
        if abs(gain - UNIT_GAIN) > UNIT_GAIN // 8:
            self.spread = toned(self.spread, gain).clip(np.minimum(self.spread, 2 * ONE), 64 * ONE)

    def _classify(self, planes):
        expected, limit = self._due(), self._limits()
        seen, due, change = planes[0], expected[0], luma_and_chroma(planes - expected)
        seen_slope, due_slope = slopes(seen, self.detail), slopes(due, self.detail)
        edge = abs(seen_slope * (due // 4) - due_slope * (seen // 4)).max(0)
        soft = np.where(seen < due, due, due // 2) * 6500 // 65536 + 3
        unlike_light = (edge > np.maximum(limit[0], soft) * (due // 4)) | (16 * seen < 6 * due)
        texture, beyond = abs(due_slope).max(0), change > limit
        shows_through = beyond[0] & (texture > 8) & (edge < texture * (seen // 4) // 4)
        strength = change[0] * (beyond[0] & unlike_light & ~shows_through)
        if len(planes) == 3:
            hue = abs((planes[1:] - 128) * (due // 2) - (expected[1:] - 128) * (seen // 2)).max(0)
            recoloured = beyond[1] & (hue > limit[1] * (np.maximum(seen, due) // 2))
            colour, dimmed = abs(expected[1:] - 128).max(0), seen // 2
            shaded = (strength > 0) & (dimmed < due // 2) & (2 * dimmed > due // 2)
            shaded &= (colour >= 8) & (hue < colour * dimmed * 24000 // 65536)
            shows_through |= shaded
            strength = np.maximum(strength * ~shaded, change.max(0) * recoloured)
        rim = self.detail + 2
        sides = (0, rim), (0, -rim), (rim, 0), (-rim, 0)
        inside = np.max([moved(strength, *side, "constant") for side in sides], axis=0)
        changed = (change[0] > limit[0] // 2) & ~shows_through | (strength > 0)
        return strength > inside // 2 - inside // 8, changed

    def _learn(self, seen, held, hidden, dt_s):
        step = int(ABSORBED * dt_s / 10 + 0.5)
        covered = self.covered % ABSORBED + np.where(self.mask & ~held, step, -2 * step)
        absorbed = covered >= int(ABSORBED * np.clip(0.8 * self.age_s, 4, 10) / 10)
        self.covered = np.where(absorbed, ABSORBED, np.maximum(covered, 0))
        change = np.minimum(luma_and_chroma(seen - self._due()), 64) * ONE
        surprise = np.minimum(change, 3 * self.spread + 2 * ONE) - self.spread
        weight = np.where(self.mask, 1 / 16, 1) * ~held
        self.spread += part(surprise, dt_s, min(10, 0.5 + self.age_s), weight)
        self.mean += part(seen * ONE - self.mean, dt_s, min(3, 1 + self.age_s), ~hidden)
        self.mean[:, absorbed] = seen[:, absorbed] * ONE
