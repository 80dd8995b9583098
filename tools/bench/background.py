"""The background model beside OpenCV's, clean-up included on both sides."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

import cv2
import numpy as np

from edge.native.background import BackgroundModel
from hal.camera.video_file import VideoFile
from hal.errors import InputError
from hal.frames import Image
from hal.sim import film_walk
from tools.bench.footage import Clip, clips
from tools.bench.result import Inputs, Result, real_data
from tools.bench.timing import cpu_ms_each

Step = tuple[Image, float]  # a picture, and the seconds since the one before
Subtractor = Callable[[Step], Image]

_CLOSING = np.ones((5, 5), np.uint8)
_SHADOW = 127  # in OpenCV's masks
# Truth is 255 for foreground, 0 for background and 128 where not scored, give or take coding.
_BACKGROUND_BELOW, _FOREGROUND_ABOVE = 64, 191


def speed(inputs: Inputs) -> Iterator[Result]:
    """CPU time for a 640x480 frame, in colour and in grey, against MOG2."""
    chosen = clips(inputs)
    for name, grey in (("background", False), ("background_grey", True)):
        ours, peer = np.mean([_time(clip, grey) for clip in chosen], axis=0).tolist()
        yield Result.of_cost(name, ours, peer, "ms/frame", chosen[0].data)


def f_measure(inputs: Inputs) -> Iterator[Result]:
    """The F-measure over all scored pixels, against the better of MOG2 and KNN."""
    if inputs.input and inputs.truth:
        yield _score("background_f", _scored_steps(inputs.input, inputs.truth), "given")
    elif lone := inputs.input or inputs.truth:
        raise InputError(lone, "background_f needs both a video (--input) and its masks (--truth)")
    elif truths := sorted(real_data().glob("background/*_truth.mkv")):
        for truth in truths:
            scene = truth.stem.removesuffix("_truth")
            steps = _scored_steps(truth.with_name(f"{scene}.mp4"), truth)
            yield _score(f"background_f/{scene}", steps, "real")
    else:
        camera = film_walk(person=1)
        steps = (((f.image, 1 / camera.rate_hz), camera.truth(f.sequence).mask) for f in camera)
        yield _score("background_f", steps, "simulated")


def _ours(first: Image) -> Subtractor:
    model = BackgroundModel(first)
    return lambda step: model.apply(*step)


def _peer(model: cv2.BackgroundSubtractor) -> Subtractor:
    def subtract(step: Step) -> Image:
        _, mask = cv2.threshold(model.apply(step[0]), _SHADOW, 255, cv2.THRESH_BINARY)
        closed = cv2.morphologyEx(cv2.medianBlur(mask, 5), cv2.MORPH_CLOSE, _CLOSING)
        return np.asarray(closed, np.uint8)

    return subtract


def _time(clip: Clip, grey: bool) -> list[float]:
    steps = clip.frames(grey)
    first = next(steps)
    rivals = [_ours(first[0]), _peer(cv2.createBackgroundSubtractorMOG2())]
    for rival in rivals:
        rival(first)  # MOG2 sets itself up on its first frame
    return cpu_ms_each(rivals, chain([first], steps))


def _scored_steps(video: Path, truth: Path) -> Iterator[tuple[Step, Image]]:
    any_foreground = False
    with VideoFile(video) as frames, VideoFile(truth) as masks:
        for frame, mask in zip_longest(frames, masks):
            if frame is None or mask is None:
                raise InputError(truth, f"has {'fewer' if frame else 'more'} frames than {video}")
            if mask.image.shape[:2] != frame.image.shape[:2]:
                raise InputError(truth, f"its pictures are not the size of those in {video}")
            labels = np.atleast_3d(mask.image)[..., 0]
            any_foreground = any_foreground or labels.max() > _FOREGROUND_ABOVE
            yield (frame.image, 1 / frames.rate_hz), labels
    if not any_foreground:
        raise InputError(truth, "marks no foreground, so there is no F-measure")


def _score(name: str, steps: Iterable[tuple[Step, Image]], data: str) -> Result:
    rivals: list[Subtractor] = []
    right, wrong = np.zeros(3), np.zeros(3)
    for step, truth in steps:
        rivals = rivals or [
            _ours(step[0]),
            _peer(cv2.createBackgroundSubtractorMOG2()),
            _peer(cv2.createBackgroundSubtractorKNN()),
        ]
        front, back = truth > _FOREGROUND_ABOVE, truth < _BACKGROUND_BELOW
        for index, rival in enumerate(rivals):
            found = rival(step) > 0
            right[index] += np.count_nonzero(found & front)
            wrong[index] += np.count_nonzero(found & back | ~found & front)
    ours, *peers = (2 * right / (2 * right + wrong)).tolist()
    return Result.of_score(name, ours, max(peers), "F-measure", data)
