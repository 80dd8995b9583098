"""The empty room: a tiled floor and panelled walls, with an opening opposite the door."""

from functools import lru_cache

import cv2
import numpy as np

from hal.lens import Floats, Lens
from hal.sim.geometry import Viewpoint
from hal.sim.solids import Surfaces

HALF_WIDTH_M, DEPTH_M, HEIGHT_M = 4.5, 6.4, 3.0
_LOW_M = np.array([-HALF_WIDTH_M, 0.0, 0.0])
_HIGH_M = np.array([HALF_WIDTH_M, DEPTH_M, HEIGHT_M])


@lru_cache(maxsize=8)
def empty_room(seed: int, viewpoint: Viewpoint, lens: Lens) -> Surfaces:
    """Every pixel in order, from a viewpoint inside the room. Shared, so only read it."""
    rays = lens.rays().reshape(-1, 3) @ viewpoint.axes
    with np.errstate(divide="ignore"):
        exits_m = np.abs((np.where(rays > 0, _HIGH_M, _LOW_M) - viewpoint.position_m) / rays)
    z_m, axis = exits_m.min(axis=1), exits_m.argmin(axis=1)
    normal = -np.sign(rays) * np.eye(3)[axis]
    albedo = _paint(viewpoint.position_m + rays * z_m[:, None], axis, np.random.default_rng(seed))
    return Surfaces(
        np.arange(len(rays)),
        z_m.astype(np.float32),
        normal.astype(np.float32),
        albedo.astype(np.float32),
        np.zeros(len(rays), np.uint8),
    )


def _paint(points_m: Floats, axis: np.ndarray, rng: np.random.Generator) -> Floats:
    x_m, y_m, z_m = points_m.T
    wall = axis != 2
    u_m, v_m = np.where(axis == 0, y_m, x_m), np.where(wall, z_m, y_m)
    wall_paint = np.append(rng.uniform(0.68, 0.82, 3), 0.7)
    floor_paint = np.append(rng.uniform(0.48, 0.58, 3), 0.35)
    albedo = np.where((z_m > 0.01)[:, None], wall_paint, floor_paint)

    tile_m = np.where(wall, 1.2, 0.6)
    (column, across_tile), (row, up_tile) = np.divmod(u_m / tile_m, 1), np.divmod(v_m / tile_m, 1)
    tone = rng.uniform(0.92, 1.08, (16, 16))[column.astype(int) % 16, row.astype(int) % 16]
    tone[np.minimum(across_tile, up_tile) * tile_m < 0.02] = 0.8
    tone[wall & (z_m < 0.1)] = 0.6
    tone[(axis == 1) & (np.abs(x_m) < 0.8) & (z_m < 2.2)] = 0.72
    grain = cv2.resize(rng.normal(1, 0.03, (128, 128)), (512, 512), interpolation=cv2.INTER_CUBIC)
    tone *= grain[(u_m * 60).astype(int) % 512, (v_m * 60).astype(int) % 512]
    return np.asarray(albedo * tone[:, None])
