"""Visible light: one distant lamp with its shadows, and light from all around."""

import cv2
import numpy as np

from hal.frames import Image
from hal.lens import Floats, Lens
from hal.sim.geometry import Viewpoint, unit
from hal.sim.room import DEPTH_M, HALF_WIDTH_M, empty_room
from hal.sim.solids import Solids, Surfaces, cast

_TO_LAMP = unit(np.array([0.5, -0.45, 0.9]))
_AMBIENT, _DIRECT = 0.55, 0.55
_CELL_M = 0.03  # of the plan of the floor on which shadows are drawn
_SUBPIXEL_BITS = 3


class LitRoom:
    """Paints pictures of a room from one place. `shadow` is the share of light that one takes."""

    def __init__(self, room: int, viewpoint: Viewpoint, lens: Lens, shadow: float) -> None:
        self._viewpoint, self._lens = viewpoint, lens
        self._room = empty_room(room, viewpoint, lens)
        self._empty = _shade(self._room).reshape(lens.height_px, lens.width_px, 3)
        self._shadow_level = round(255 * (1 - shadow))
        self._plan_shape = round(DEPTH_M / _CELL_M), round(2 * HALF_WIDTH_M / _CELL_M)
        rays = lens.rays().reshape(-1, 3) @ viewpoint.axes
        cells = _shadow_cells(viewpoint.position_m + rays * self._room.z_m[:, None])
        cells[self._room.normal @ _TO_LAMP <= 0] = -9
        self._columns, self._rows = cells.T.astype(np.float32, "C").reshape(2, lens.height_px, -1)

    def picture(self, solids: Solids | None) -> Image:
        if solids is None:
            return self._empty.copy()
        image = np.asarray(cv2.multiply(self._empty, self._light(solids), scale=1 / 255), np.uint8)
        seen = cast(solids, self._viewpoint, self._lens, self._room.z_m)
        image.view("V3").put(seen.pixel, _shade(seen).view("V3"))
        return image

    def _light(self, solids: Solids) -> Image:
        """255 where the lamp reaches the room."""
        plan = np.full(self._plan_shape, 255, np.uint8)
        ends = _shadow_cells(np.stack([solids.start_m, solids.end_m], axis=1))
        fixed_point = np.rint(ends * 2**_SUBPIXEL_BITS).astype(int).tolist()
        widths = np.rint(solids.radii_m[:, :2].sum(axis=1) / _CELL_M).astype(int).tolist()
        for (start, end), width in zip(fixed_point, widths, strict=True):
            if width > 1:
                cv2.line(plan, start, end, self._shadow_level, width, shift=_SUBPIXEL_BITS)
        soft = cv2.blur(plan, (3, 3))
        light = cv2.remap(soft, self._columns, self._rows, cv2.INTER_LINEAR, borderValue=255)
        return np.asarray(cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), np.uint8)


def _shadow_cells(points_m: Floats) -> Floats:
    """Where the lamp's ray through each point meets the floor."""
    on_floor_m = points_m[..., :2] - points_m[..., 2:] * _TO_LAMP[:2] / _TO_LAMP[2]
    return np.asarray((on_floor_m + np.array([HALF_WIDTH_M, 0])) / _CELL_M)


def _shade(surfaces: Surfaces) -> Image:
    """n x 3 colours. Surfaces that face up get a little more of the ambient light."""
    direct = np.maximum(surfaces.normal @ _TO_LAMP.astype(np.float32), 0)
    light = 255 * (_AMBIENT + 0.1 * surfaces.normal[:, 2] + _DIRECT * direct)
    colours = np.minimum(surfaces.albedo[:, :3].T * light, 255)
    return np.ascontiguousarray(colours.astype(np.uint8).T)
