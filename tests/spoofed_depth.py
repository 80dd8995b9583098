"""Depth pictures of things that are not faces, as a first-generation Kinect would measure them."""

import cv2
import numpy as np

FOCAL_PX = 525.0
SHAPES = ("plane", "cylinder", "sphere", "fold", "cone", "small_print")


def spoof(shape, real_m, points_px, rng):
    """The shape lies at about the face's nose, with any tilt, axis, radius and distance."""
    rows, columns = np.indices(real_m.shape)
    nose = points_px[4, :2] + rng.normal(0, rng.choice([0.5, 4, 12]), 2)
    rays = np.dstack([columns - nose[0], rows - nose[1], np.full(rows.shape, FOCAL_PX)]) / FOCAL_PX
    distance = rng.choice([1.0, rng.uniform(0.5, 1.6)])
    heading, tilt = rng.uniform(0, 2 * np.pi), rng.choice([0.1, 1.1]) * rng.random()
    spin = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    lean = cv2.Rodrigues(tilt * np.array([np.cos(heading), np.sin(heading), 0]))[0]
    turn = lean @ cv2.Rodrigues(np.array([0, 0, spin]))[0]
    origin, rays = np.array([0, 0, -distance]) @ turn, rays @ turn
    radius = np.exp(rng.uniform(np.log(0.02), np.log(0.5))) * rng.choice([1, 1, 1, -1])
    with np.errstate(invalid="ignore", divide="ignore"):
        depth = _trace(shape, origin, rays, radius, rng)
    if shape == "small_print":  # a real head shows around its edge
        reach = rng.uniform(0.35, 0.6) * np.ptp(points_px[:, :2], axis=0)
        on_print = (abs(columns - nose[0]) < reach[0]) & (abs(rows - nose[1]) < reach[1])
        front = np.median(real_m[on_print]) - rng.uniform(0.02, 0.06)
        depth = np.where(on_print, depth - distance + front, np.nan)
    behind = real_m if shape == "small_print" else distance + rng.choice([0.03, 0.06, 0.5])
    return measured(np.where(np.isfinite(depth) & (depth > 0.2), depth, behind), rng)


def _trace(shape, origin, rays, radius, rng):
    if shape == "plane":
        return -origin[2] / rays[..., 2]
    if shape == "fold":
        slope = rng.uniform(0.1, 1.5)
        sides = [np.array([side * slope, 0, -1]) for side in (-1, 1)]
        return np.max([-(origin @ side) / (rays @ side) for side in sides], axis=0)
    if shape == "cone":  # its axis is y, and its point lies 6 to 20 cm away
        taper = abs(radius) / rng.uniform(0.06, 0.2)
        form, centre = np.array([1, -(taper**2), 1]), [0, -abs(radius) / taper, radius]
    else:
        form, centre = np.array([1, shape == "sphere", 1]), [0, 0, radius]
    start = origin - centre
    a, b = (rays**2) @ form, rays @ (form * start)
    c = start**2 @ form - (0 if shape == "cone" else radius**2)
    return (-b - np.sign(radius) * np.sqrt(b * b - a * c)) / a


def measured(depth_m, rng):
    """Blotchy noise, steps that are 3 mm at 1 m, and holes."""

    def blotches(width_px):
        noise = cv2.GaussianBlur(rng.standard_normal(depth_m.shape), (0, 0), width_px)
        return noise / noise.std()

    known = (depth_m > 0) & (depth_m < 10)
    steps = 1 / np.where(known, depth_m, 1) / 0.00285
    steps = np.round(steps + rng.uniform(0.3, 1.0) * blotches(rng.uniform(0.5, 3)))
    known &= blotches(2) < rng.choice([1.2, 2.5, 9])
    return np.where(known, np.round(1 / (0.00285 * steps), 3), 0).astype(np.float32)
