"""Ray casting. One z-buffer serves the camera, the lidar and the ground truth."""

from dataclasses import dataclass, fields
from itertools import product

import numpy as np
from numpy.typing import NDArray

from hal.lens import Floats, Lens
from hal.sim.geometry import Viewpoint, across, unit

Singles = NDArray[np.float32]
Indices = NDArray[np.intp]

_NEAR_M = 0.02
_HULL = np.array(list(product((-1, 1), (-1, 1), (0, 0.5, 1))))  # mid points: wide lenses bend lines


@dataclass(frozen=True, slots=True)
class Solids:
    """Capsules and boxes, a row each, in room coordinates."""

    start_m: Floats  # n x 3
    end_m: Floats
    sideways: Floats
    radii_m: Floats  # n x 3: half width, half depth, and reach beyond each end
    taper: Floats  # n
    is_box: NDArray[np.bool_]
    albedo: Singles  # n x 4: blue, green, red, infrared
    label: NDArray[np.uint8]  # the actor's place in the scene, from 1

    @staticmethod
    def joined(groups: "list[Solids]") -> "Solids":
        names = [field.name for field in fields(Solids)]
        return Solids(*(np.concatenate([getattr(one, name) for one in groups]) for name in names))


@dataclass(frozen=True, slots=True)
class Surfaces:
    """What some pixels see, a row each."""

    pixel: Indices  # into the flattened picture
    z_m: Singles
    normal: Singles  # n x 3, in room coordinates
    albedo: Singles  # n x 4: blue, green, red, infrared
    label: NDArray[np.uint8]


def cast(solids: Solids, viewpoint: Viewpoint, lens: Lens, behind_m: Singles) -> Surfaces:
    """The nearest solid at each pixel where one is in front of `behind_m` (flat, Z).

    Each solid is met in its own frame, where it has radius 1 and runs up z from 0 to `length`,
    and only by the rays inside its bounding box.
    """
    axis = unit(solids.end_m - solids.start_m)
    side = across(solids.sideways, axis)
    axes = np.stack([side, np.cross(axis, side), axis], axis=1)
    to_local = axes / solids.radii_m[:, :, None]
    length = np.linalg.norm(solids.end_m - solids.start_m, axis=1) / solids.radii_m[:, 2]
    eye = np.einsum("nij,nj->in", to_local, viewpoint.position_m - solids.start_m)
    ray_to_local = (to_local @ viewpoint.axes.T).astype(np.float32)

    boxes = _bounding_boxes(solids, axes, length, viewpoint, lens)
    counts = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    rays, numbers = lens.rays(), np.arange(len(behind_m)).reshape(lens.height_px, -1)
    ray, pixel, at = np.empty((3, counts.sum()), np.float32), np.empty(counts.sum(), np.intp), 0
    for (x0, y0, x1, y1), count, matrix in zip(boxes.tolist(), counts, ray_to_local, strict=True):
        if count:
            np.matmul(matrix, rays[y0:y1, x0:x1].reshape(-1, 3).T, out=ray[:, at : at + count])
            pixel[at : at + count] = numbers[y0:y1, x0:x1].ravel()
            at += count
    solid = np.repeat(np.arange(len(counts)), counts)
    flare = (solids.taper - 1) / length.clip(min=1e-3)
    shape = np.repeat(np.vstack([eye, length, flare]).astype(np.float32), counts, axis=1)

    with np.errstate(invalid="ignore", divide="ignore"):  # a miss is NaN
        z_m, normal = _meet_capsules(shape[:3], ray, shape[3], shape[4])
        for index in np.flatnonzero(solids.is_box):
            own = solid == index
            z_m[own], normal[:, own] = _meet_box(eye[:, index], ray[:, own], length[index])
    hit = np.flatnonzero(z_m > _NEAR_M)
    nearest_m = behind_m.copy()
    np.minimum.at(nearest_m, pixel[hit], z_m[hit])
    hit = hit[z_m[hit] == nearest_m[pixel[hit]]]

    solid = solid[hit]
    to_room = np.repeat(
        to_local.astype(np.float32).transpose(1, 2, 0),
        np.bincount(solid, minlength=len(counts)),
        axis=2,
    )
    normal = np.einsum("ijn,in->jn", to_room, normal.take(hit, axis=1))
    normal /= np.sqrt(np.einsum("jn,jn->n", normal, normal))
    albedo = solids.albedo.take(solid, axis=0)
    return Surfaces(pixel[hit], z_m[hit], normal.T, albedo, solids.label[solid])


def _bounding_boxes(
    solids: Solids, axes: Floats, length: Floats, viewpoint: Viewpoint, lens: Lens
) -> Indices:
    """n x (x0, y0, x1, y1) within the picture, ends exclusive."""
    reach = np.maximum(solids.taper, 1)[:, None]
    hull = _HULL * reach[:, :, None]
    hull[:, :, 2] = _HULL[:, 2] * (length[:, None] + 2 * reach) - reach
    points_m = viewpoint.to_sensor(solids.start_m[:, None] + hull * solids.radii_m[:, None] @ axes)
    in_front = points_m[:, :, 2].max(axis=1, keepdims=True) > _NEAR_M
    points_m[:, :, 2] = points_m[:, :, 2].clip(min=_NEAR_M)
    pixels = lens.project(points_m)
    boxes = np.hstack([np.ceil(pixels.min(axis=1)), np.floor(pixels.max(axis=1)) + 1])
    return np.asarray(boxes.clip(0, (lens.width_px, lens.height_px) * 2) * in_front, np.intp)


def _meet_capsules(
    eye: Singles, ray: Singles, length: Singles, flare: Singles
) -> tuple[Singles, Singles]:
    """Z and the local normal. A capsule is a row of spheres of radius 1 + flare x z, wrapped in a
    cone: where the ray enters the cone tells which sphere it meets."""
    (eye_x, eye_y, eye_z), (ray_x, ray_y, ray_z) = eye, ray
    flat = ray_x * ray_x + ray_y * ray_y
    towards = eye_x * ray_x + eye_y * ray_y
    stretch, radius, growth = 1 / (1 - flare * flare), 1 + flare * eye_z, flare * ray_z
    spread = (radius * ray_x - growth * eye_x) ** 2 + (radius * ray_y - growth * eye_y) ** 2
    root = np.sqrt(stretch * spread - (eye_x * ray_y - eye_y * ray_x) ** 2)
    entry_m = (stretch * radius * growth - towards - root) / (flat - stretch * growth * growth)
    centre = (eye_z + entry_m * ray_z + flare) * stretch
    past_apex = flare * centre < -1  # such a ray came in through the wide end
    centre[past_apex] *= -np.inf
    centre = np.minimum(np.maximum(centre, 0), length)

    square = flat + ray_z * ray_z
    z_m = -(towards + (eye_z - centre) * ray_z) / square
    offset = eye + z_m * ray
    offset[2] -= centre
    back_m = np.sqrt(((1 + flare * centre) ** 2 - np.einsum("in,in->n", offset, offset)) / square)
    offset -= back_m * ray
    return z_m - back_m, offset


def _meet_box(eye: Floats, ray: Singles, length: float) -> tuple[Floats, Floats]:
    """Z and the local normal: a ray is inside once it has entered the last of three slabs."""
    faces = np.array([[-1, -1, -1], [1, 1, length + 1]])
    crossings = (faces - eye)[:, :, None] / ray
    entries = crossings.min(axis=0)
    z_m = entries.max(axis=0)
    normal = -np.sign(ray) * (entries == z_m)
    return np.where(z_m < crossings.max(axis=0).min(axis=0), z_m, np.nan), np.asarray(normal)
