"""A room with actors in it, and the truth about what a sensor sees of it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hal.lens import Floats, Lens
from hal.sim.actors import Actor
from hal.sim.geometry import Viewpoint
from hal.sim.room import empty_room
from hal.sim.solids import Singles, Solids, Surfaces, cast
from hal.skeleton import JOINTS

_EMPTY_TAIL_S = 0.5


@dataclass(frozen=True, slots=True)
class Truth:
    """One moment without noise. Joints are NaN for a box and for someone who is absent."""

    labels: NDArray[np.uint8]  # rows x columns: 0 for the room, else 1 + the actor's index
    z_m: Singles  # rows x columns
    joints_m: Floats  # actors x 13 x 3, in the sensor's axes
    joints_px: Floats  # actors x 13 x 2; also NaN behind the sensor

    @property
    def mask(self) -> NDArray[np.uint8]:
        """255 on any actor. Shadows are not foreground."""
        return (self.labels > 0) * np.uint8(255)


class Scene:
    """It lasts until shortly after the last actor has gone, unless `duration_s` is given."""

    def __init__(
        self, actors: Iterable[Actor] = (), *, room: int = 0, duration_s: float | None = None
    ) -> None:
        self.actors = tuple(actors)
        self.room = room
        last_s = max((actor.end_s for actor in self.actors), default=0.0)
        self.duration_s = last_s + _EMPTY_TAIL_S if duration_s is None else duration_s

    def solids(self, time_s: float) -> Solids | None:
        """None while the room is empty."""
        groups = [
            actor.solids(time_s, label)
            for label, actor in enumerate(self.actors, 1)
            if actor.present(time_s)
        ]
        return Solids.joined(groups) if groups else None

    def layers(self, time_s: float, viewpoint: Viewpoint, lens: Lens) -> list[Surfaces]:
        """The whole room, then the actors' pixels if there are any to draw over it."""
        room, solids = empty_room(self.room, viewpoint, lens), self.solids(time_s)
        return [room, cast(solids, viewpoint, lens, room.z_m)] if solids else [room]

    def truth(self, time_s: float, viewpoint: Viewpoint, lens: Lens) -> Truth:
        shape = (lens.height_px, lens.width_px)
        labels, z_m = np.empty(shape, np.uint8), np.empty(shape, np.float32)
        for layer in self.layers(time_s, viewpoint, lens):
            labels.put(layer.pixel, layer.label)
            z_m.put(layer.pixel, layer.z_m)
        in_room_m = [actor.joints_m(time_s) for actor in self.actors]
        joints_m = viewpoint.to_sensor(np.reshape(in_room_m, (-1, len(JOINTS), 3)))
        joints_px = lens.project(np.where(joints_m[..., 2:] > 0, joints_m, np.nan))
        return Truth(labels, z_m, joints_m, joints_px)
