"""What the camera's background model copes with."""

import cv2
import numpy as np
import pytest

from edge.native.background import BackgroundModel
from hal.camera.video_file import VideoFile

HEIGHT, WIDTH = 119, 161
BOX = (60, 25, 90, 105)
COLUMNS = np.indices((HEIGHT, WIDTH))[1]
BODY = np.zeros((HEIGHT, WIDTH), bool)
BODY[25:105, 60:90] = True


class Camera:
    """A noisy camera on a textured scene, and a model seeded from its first picture."""

    def __init__(self, colour, contrast=60, noise=2):
        self.rng, self.colour, self.noise = np.random.default_rng(1), colour, noise
        texture = cv2.resize(self.rng.uniform(-1, 1, (30, 40)), (WIDTH, HEIGHT))
        self.scene = self.lit(130 + contrast * texture, [0.9, 1, 1.1] if colour else 1)
        self.model = BackgroundModel(self.shot(self.scene))

    def lit(self, scene, gain):
        if self.colour:
            return np.atleast_3d(scene) * (np.atleast_3d(gain) if np.ndim(gain) == 2 else gain)
        return scene * gain

    def with_person(self, level=35):
        scene = self.scene.copy()
        scene[BODY] = level
        return scene

    def shot(self, scene):
        noise = self.noise * self.rng.standard_normal(scene.shape, np.float32)
        return (scene + noise).round().clip(0, 255).astype(np.uint8)

    def watch(self, scene, seconds=0.1, rate_hz=10, hold=()):
        """The last mask."""
        for _ in range(round(seconds * rate_hz)):
            mask = self.model.apply(self.shot(scene), 1 / rate_hz, hold)
        return mask > 0


def overlap(mask):
    return (mask & BODY).sum() / (mask | BODY).sum()


@pytest.fixture(params=[False, True], ids=["grey", "colour"])
def colour(request):
    return request.param


@pytest.fixture
def camera(colour):
    camera = Camera(colour)
    camera.watch(camera.scene, seconds=2)
    return camera


@pytest.mark.parametrize(("level", "contrast"), [(35, 60), (160, 8), (105, 0)])
def test_the_first_frame_shows_even_a_faint_person(colour, level, contrast):
    camera = Camera(colour, contrast)
    assert overlap(camera.watch(camera.with_person(level))) > 0.9


def test_a_change_of_hue_alone_is_seen():
    camera = Camera(colour=True, contrast=0)
    assert overlap(camera.watch(camera.with_person([160, 130, 100]))) > 0.9


def test_heavy_noise_is_learnt(colour):
    camera = Camera(colour, noise=10)
    assert not camera.watch(camera.scene, seconds=3).any()
    assert overlap(camera.watch(camera.with_person())) > 0.9


@pytest.mark.parametrize("contrast", [0, 60], ids=["plain wall", "textured wall"])
def test_a_soft_shadow_beside_a_person_is_left_out(colour, contrast):
    camera = Camera(colour, contrast)
    camera.watch(camera.scene, seconds=1)
    shade = 1 - 0.45 * cv2.GaussianBlur(np.roll(BODY, 25, axis=1).astype(float), (0, 0), 6)
    assert overlap(camera.watch(camera.lit(camera.with_person(), shade))) > 0.9


def test_a_hard_shadow_on_textured_ground_is_left_out(camera):
    mask = camera.watch(camera.lit(camera.scene, 1 - 0.35 * BODY))
    assert mask.sum() < 0.15 * BODY.sum()


def test_a_hard_shadow_on_plain_coloured_ground_is_left_out():
    camera = Camera(colour=True, contrast=0)
    ground = camera.lit(camera.scene, [0.7, 1.1, 0.9])
    camera.model = BackgroundModel(camera.shot(ground))
    assert not camera.watch(camera.lit(ground, 1 - 0.35 * BODY)).any()


def test_the_scene_behind_a_held_person_follows_a_slow_fade(camera):
    camera.watch(camera.with_person(), hold=[BOX])
    for gain in np.linspace(1, 0.5, 25):
        camera.watch(camera.with_person() * gain, hold=[BOX])
    assert np.abs(camera.model.image() - camera.scene * gain)[BODY].mean() < 4
    assert not camera.watch(camera.scene * gain).any()


LIGHT_CHANGES = {
    "dimmed": lambda camera, scene: scene * 0.35,
    "overexposed": lambda camera, scene: scene * 1.7,
    "lifted": lambda camera, scene: scene + 40,
    "tinted": lambda camera, scene: camera.lit(scene, [0.7, 1, 1.25] if camera.colour else 1.1),
    "lamp at one side": lambda camera, scene: camera.lit(scene, 0.4 + COLUMNS / WIDTH),
}


@pytest.mark.parametrize("change", LIGHT_CHANGES.values(), ids=LIGHT_CHANGES)
def test_a_change_of_light_and_back_shows_nothing(camera, change):
    for scene in [change(camera, camera.scene)] * 10 + [camera.scene] * 10:
        assert not camera.watch(scene).any()


@pytest.mark.parametrize("change", LIGHT_CHANGES.values(), ids=LIGHT_CHANGES)
def test_a_person_is_kept_through_a_change_of_light(camera, change):
    camera.watch(camera.with_person())
    for _ in range(5):
        assert overlap(camera.watch(change(camera, camera.with_person()), hold=[BOX])) > 0.85


def test_lights_coming_on_in_a_pitch_dark_room_show_nothing(camera):
    camera.watch(camera.scene * 0, seconds=5)
    assert not camera.watch(camera.scene).any()
    assert overlap(camera.watch(camera.with_person())) > 0.9


def test_a_shaking_mount_is_followed(camera):
    def shaken(scene):
        shift = np.column_stack([np.eye(2), camera.rng.uniform(-2, 2, 2)])
        return cv2.warpAffine(scene, shift, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)

    assert max(camera.watch(shaken(camera.scene)).mean() for _ in range(30)) < 0.005
    assert min(overlap(camera.watch(shaken(camera.with_person()))) for _ in range(5)) > 0.75


def test_the_model_does_not_follow_a_walker_who_was_in_the_seed(colour):
    camera = Camera(colour, contrast=0)
    model = BackgroundModel(camera.shot(camera.with_person()))
    for step in range(1, 12):
        model.apply(camera.shot(np.roll(camera.with_person(), 3 * step, axis=1)), 0.04)
    assert overlap(np.atleast_3d(model.image())[..., 0] < 80) > 0.8


def test_a_held_person_stands_for_minutes_and_leaves_no_ghost(camera):
    for gain in (1, 0.8, 1.1):
        mask = camera.watch(camera.with_person() * gain, seconds=60, rate_hz=2, hold=[BOX])
        assert overlap(mask) > 0.9
    assert not camera.watch(camera.scene * gain).any()


@pytest.mark.parametrize("rate_hz", [4, 30])
def test_an_unheld_object_is_absorbed_after_ten_seconds_at_any_rate(camera, rate_hz):
    camera.watch(camera.scene, seconds=12, rate_hz=2)
    assert overlap(camera.watch(camera.with_person(), 9, rate_hz)) > 0.9
    assert not camera.watch(camera.with_person(), 2, rate_hz).any()


def test_a_ghost_of_the_seed_goes_in_seconds_or_when_told(camera):
    for told in (False, True):
        camera.model = BackgroundModel(camera.shot(camera.with_person()))
        assert overlap(camera.watch(camera.scene)) > 0.8
        if told:
            camera.model.absorb(camera.shot(camera.scene), (55, 20, 95, 999))
        assert not camera.watch(camera.scene, seconds=0.1 if told else 5).any()
        assert np.abs(camera.model.image() - camera.scene).mean() < 3


def test_boxes_may_reach_outside_the_picture(camera):
    boxes = [(-50, -50, 10**12, 10**12), (500, 500, 600, 600), (30, 30, 10, 10)]
    assert overlap(camera.watch(camera.with_person(), 15, rate_hz=2, hold=boxes)) > 0.9


def test_a_real_wall_shadow_is_left_out(data):
    with VideoFile(data / "kth" / "p02" / "d4_1.mp4") as video:
        images = [frame.image for frame in video]
    model = BackgroundModel(images[0])
    chests = np.array([model.apply(image, 0.04)[40:55] > 0 for image in images])
    widths = chests[chests[:, :, 60:100].any((1, 2))].sum(2).mean(1)
    assert 12 < np.median(widths) < 25  # with its shadow, the chest is 40 pixels wide


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((4, 5), np.uint8),
        np.zeros((4, 4, 3), np.uint8),
        np.zeros((4, 4), np.float32),
        np.zeros((4, 8), np.uint8)[:, ::2],
    ],
    ids=["size", "channels", "type", "layout"],
)
def test_a_frame_unlike_the_seed_is_refused(image):
    with pytest.raises(ValueError, match="expected"):
        BackgroundModel(np.zeros((4, 4), np.uint8)).apply(image, 0.1)


@pytest.mark.parametrize("shape", [(4,), (0, 4), (4, 4, 4), (4, 4, 1), (1, 20000)])
def test_a_seed_that_is_no_picture_is_refused(shape):
    with pytest.raises(ValueError, match="sides"):
        BackgroundModel(np.zeros(shape, np.uint8))


@pytest.mark.parametrize("dt_s", [-0.1, np.nan, np.inf])
def test_an_impossible_time_step_is_refused(dt_s):
    image = np.zeros((4, 4), np.uint8)
    with pytest.raises(ValueError, match="time step"):
        BackgroundModel(image).apply(image, dt_s)
