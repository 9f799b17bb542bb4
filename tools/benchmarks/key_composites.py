"""Composites with a known alpha, and each keyer's error on them. It needs numpy and OpenCV.

The subjects are photos, cut out by drawn mattes.
"""

import itertools
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Colour = tuple[float, float, float]

WIDTH, HEIGHT = 640, 360
GREEN, BLUE, LIME = (0.1, 0.69, 0.25), (0.08, 0.25, 0.78), (0.45, 0.75, 0.1)
TO_YUV = np.array(
    [[0.2126, 0.7152, 0.0722], [-0.1146, -0.3854, 0.5], [0.5, -0.4542, -0.0458]], np.float32
)
RAW = f"rawvideoparse format=i420 width={WIDTH} height={HEIGHT} colorimetry=bt709"


class Scene(NamedTuple):
    name: str
    photo: str
    screen: Colour
    hair: Colour
    uneven: bool = False
    noise: float = 0  # In 8-bit levels.
    encoded: bool = False
    spill: float = 0  # The part of the subject's light that has the screen's colour.


SCENES = (
    Scene("an even green screen", "coffee.png", GREEN, (0.16, 0.11, 0.08)),
    Scene("an even blue screen", "coffee.png", BLUE, (0.8, 0.65, 0.42)),
    Scene("uneven green, noise", "office-colour.png", GREEN, (0.8, 0.65, 0.42), True, 2),
    Scene("uneven blue, noise", "office-colour.png", BLUE, (0.16, 0.11, 0.08), True, 2),
    Scene("uneven lime, noise, H.264", "london.jpg", LIME, (0.3, 0.18, 0.1), True, 2, True),
    Scene("even green, spill", "rocket-dusk.jpg", (0, 1, 0), (0.5, 0.5, 0.5), spill=0.15),
    Scene("uneven green, H.264", "plant-clean.jpg", GREEN, (0.45, 0.2, 0.1), True, 1, True),
    Scene("uneven green, more noise", "cliff-backlit.png", GREEN, (0.05, 0.05, 0.05), True, 5),
)


def drawn_mattes(seed: int) -> tuple[Plane, Plane]:
    """A head and shoulders with an arm that is blurred by motion, and strands of hair."""
    random = np.random.default_rng(seed)
    body, arm, hair = np.zeros((3, 4 * HEIGHT, 4 * WIDTH), np.uint8)
    cv2.ellipse(body, (1200, 560), (230, 300), 0, 0, 360, (255,), -1)
    cv2.ellipse(body, (1200, 1440), (560, 620), 0, 0, 360, (255,), -1)
    cv2.line(arm, (1600, 1200), (2050, 520), (255,), 170)
    for _ in range(220):
        start = random.uniform(-3.5, 0.35)
        heading = start + np.cumsum(random.normal(0, 0.16, random.integers(4, 18)))
        steps = 13 * np.stack([np.cos(heading), np.sin(heading)], 1)
        root = np.array([1200 + 215 * np.cos(start), 560 + 285 * np.sin(start)])
        strand = (root + np.cumsum(steps, 0)).astype(np.int32)
        cv2.polylines(hair, [strand], False, (255,), int(random.integers(1, 5)))

    def small(large: NDArray[np.uint8]) -> Plane:
        area = cv2.resize(large, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.GaussianBlur(area.astype(np.float32) / 255, (0, 0), 0.5))

    return np.maximum(small(body), cv2.blur(small(arm), (21, 1))), small(hair)


def composite(scene: Scene, data: Path) -> tuple[bytes, Plane, Plane]:
    """An I420 frame, and its true alpha and premultiplied RGB."""
    seed = SCENES.index(scene)
    body, hair = drawn_mattes(seed)
    photo = cv2.imread(str(data / "photos" / scene.photo))[..., ::-1]
    photo = cv2.resize(photo, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255
    alpha = body + hair * (1 - body)
    subject = photo * (body * (1 - hair))[..., None] + hair[..., None] * scene.hair

    light = np.ones((HEIGHT, WIDTH))
    if scene.uneven:
        y, x = np.mgrid[0:HEIGHT, 0:WIDTH] / WIDTH
        shadow = cv2.GaussianBlur(np.roll(body, (20, -70), (0, 1)), (0, 0), 14)
        light = (1.1 - 0.9 * ((x - 0.6) ** 2 + (y - 0.2) ** 2)) * (1 - 0.35 * shadow)
    tint = 1 + scene.spill * (np.array(scene.screen) - max(scene.screen))
    picture = subject * tint + ((1 - alpha) * light)[..., None] * scene.screen
    picture += np.random.default_rng(seed).normal(0, scene.noise / 255, picture.shape)

    yuv = picture @ TO_YUV.T * (219, 224, 224) + (16, 128, 128)
    halved = cv2.resize(yuv, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    planes = (yuv[..., 0], halved[..., 1], halved[..., 2])
    frame = b"".join(plane.round().clip(0, 255).astype(np.uint8).tobytes() for plane in planes)
    if scene.encoded:
        frame = ffmpeg(frame, "-c:v libx264 -qp 23 -f h264")
        decode = "ffmpeg -v error -f h264 -i - -f rawvideo -"
        frame = subprocess.check_output(decode.split(), input=frame)
    return frame, alpha, subject.astype(np.float32)


def ffmpeg(frame: bytes, rest: str) -> bytes:
    line = f"ffmpeg -v error -f rawvideo -pix_fmt yuv420p -s {WIDTH}x{HEIGHT} -i - {rest} -"
    return subprocess.check_output(line.split(), input=frame)


def as_ayuv(raw: bytes) -> Plane:
    return np.frombuffer(raw, np.uint8).reshape(HEIGHT, WIDTH, 4).astype(np.float32)


def from_a420(raw: bytes) -> Plane:
    codes = np.frombuffer(raw, np.uint8).astype(np.float32)
    size = WIDTH * HEIGHT
    luma, alpha = codes[:size].reshape(HEIGHT, WIDTH), codes[-size:].reshape(HEIGHT, WIDTH)
    chroma = codes[size:-size].reshape(2, HEIGHT // 2, WIDTH // 2).repeat(2, 1).repeat(2, 2)
    return np.dstack([alpha, luma, *chroma])


def gstreamer(frame: bytes, lines: list[str], video_format: str) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        branches = " ".join(
            f"t. ! {line} ! video/x-raw,format={video_format} "
            f"! filesink async=false location={folder}/{index}"
            for index, line in enumerate(lines)
        )
        command = f"gst-launch-1.0 -q fdsrc ! {RAW} ! tee name=t {branches}"
        subprocess.run(command.split(), input=frame, check=True)
        yield from (Path(folder, str(index)).read_bytes() for index in range(len(lines)))


def oclkey(frame: bytes) -> Iterator[Plane]:
    return map(from_a420, gstreamer(frame, ["oclkey"], "A420"))


def alpha_element(frame: bytes, screen: Colour) -> Iterator[Plane]:
    lines = [
        "alpha method=custom target-r={} target-g={} target-b={} angle={} noise-level={}".format(
            *(round(255 * gain * value) for value in screen), angle, noise
        )
        for gain, angle, noise in itertools.product(
            (0.5, 0.65, 0.8, 0.9, 1), (20, 35, 50, 65, 80, 89), (2, 12, 30)
        )
    ]
    return map(as_ayuv, gstreamer(frame, lines, "AYUV"))


def chromakey(frame: bytes, screen: Colour) -> Iterator[Plane]:
    filters = []
    for gain, similarity, blend in itertools.product(
        (0.8, 0.9, 1), (0.01, 0.025, 0.04, 0.07, 0.1), (0.03, 0.06, 0.1, 0.14, 0.18, 0.23)
    ):
        codes = (TO_YUV @ screen * gain * 224 + (16, 128, 128)).round().astype(np.uint8)
        filters.append(f"chromakey=0x{codes.tobytes().hex()}:{similarity}:{blend}:yuv=1")
    count = len(filters)
    graph = f"format=yuva420p,split={count}" + "".join(f"[i{n}]" for n in range(count))
    graph += "".join(f";[i{n}]{each}[o{n}]" for n, each in enumerate(filters))
    graph += ";" + "".join(f"[o{n}]" for n in range(count)) + f"concat={count}"
    raw = ffmpeg(frame, f"-filter_complex {graph} -vsync passthrough -f rawvideo")
    size = len(raw) // count
    return (from_a420(raw[start : start + size]) for start in range(0, len(raw), size))


def premultiplied(ayuv: Plane) -> Plane:
    rgb = (ayuv[..., 1:] - (16, 128, 128)) / (219, 224, 224) @ np.linalg.inv(TO_YUV).T
    return np.asarray(rgb.clip(0, 1) * ayuv[..., :1] / 255, np.float32)


def errors(results: Iterator[Plane], alpha: Plane, subject: Plane) -> dict[str, float]:
    """Mean absolute errors in 8-bit levels, of the result that has the best alpha."""
    best = min(results, key=lambda ayuv: float(np.abs(ayuv[..., 0] - 255 * alpha).mean()))
    wrong = best[..., 0] / 255 - alpha
    over_grey = premultiplied(best) - subject - 0.5 * wrong[..., None]
    return {
        "alpha": 255 * float(np.abs(wrong).mean()),
        "colour over grey": 255 * float(np.abs(over_grey).mean()),
    }


def report(data: str) -> None:
    """Prints each keyer's errors on each scene, as JSON."""
    table = {}
    for scene in SCENES:
        frame, *truth = composite(scene, Path(data))
        table[scene.name] = {
            "ours": errors(oclkey(frame), *truth),
            "FFmpeg chromakey": errors(chromakey(frame, scene.screen), *truth),
            "alpha": errors(alpha_element(frame, scene.screen), *truth),
        }
    print(json.dumps(table))
