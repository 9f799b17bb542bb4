"""oclsobel, and what every element pays: transfers and a warm start."""

import statistics
import subprocess
import time
from collections.abc import Iterator

from .harness import HD, UHD, Bench, Row, Size, caps, looped


def opencv_sobel(bench: Bench, size: Size) -> float | None:
    return bench.opencv(
        f"noise = np.random.randint(0, 256, {size[::-1]}, np.uint8)\n"
        "grey, (x, y, out) = put(noise), (put(noise.astype('f')) for _ in range(3))",
        "cv2.magnitude(cv2.Sobel(grey, cv2.CV_32F, 1, 0, x), "
        "cv2.Sobel(grey, cv2.CV_32F, 0, 1, y), out)",
    )


def npp_sobel(bench: Bench) -> float | None:
    return bench.npp(
        "const int w = 3840, h = 2160; auto in = noise<Npp8u>(8 * w * h);"
        "auto out = noise<Npp16s>(w * h);",
        "nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(in + index % 8 * w * h, w, {w, h}, {0, 0},"
        "nullptr, 0, nullptr, 0, out, 2 * w, nullptr, 0, {w, h}, NPP_MASK_SIZE_3_X_3, nppiNormL2,"
        "NPP_BORDER_REPLICATE, context)",
    )


def start_time(element: str) -> float:
    """Of a whole gst-launch-1.0 run of one small frame, in milliseconds."""
    line = f"gst-launch-1.0 -q videotestsrc num-buffers=1 ! {element} ! fakesink".split()
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(line, check=True)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def gpu_rows(bench: Bench) -> Iterator[Row]:
    grey = caps("GRAY8", UHD)
    yield Row(
        "oclsobel 4K GRAY8, on the device",
        bench.pipeline("oclsobel", grey, memory="device"),
        {
            "NPP": npp_sobel(bench),
            "FFmpeg": bench.ffmpeg(f"{looped('gray', UHD, upload=True)},sobel_opencl", 10000),
            "OpenCV": opencv_sobel(bench, UHD),
        },
        "20 us",
    )
    yield Row(
        "the same with access=image", bench.pipeline("oclsobel access=image", grey, memory="device")
    )
    graph = f"{looped('gray', UHD)},hwupload,sobel_opencl,hwdownload,format=gray"
    peers = {"FFmpeg": bench.ffmpeg(graph, 600)}
    for memory, goal in (("pool", "240 us"), ("foreign", "900 us")):
        ours = bench.pipeline("oclsobel", grey, memory=memory)
        yield Row(f"oclsobel 4K GRAY8, host to host, {memory} memory", ours, peers, goal)


def cpu_rows(bench: Bench) -> Iterator[Row]:
    for size, goal in ((HD, "3x"), ((1280, 720), "2x"), ((640, 480), "2x"), ((320, 240), "2x")):
        yield Row(
            f"oclsobel {size[0]}x{size[1]} GRAY8",
            bench.pipeline("oclsobel", caps("GRAY8", size)),
            {"OpenCV": opencv_sobel(bench, size)},
            goal,
        )


def rows(bench: Bench) -> Iterator[Row]:
    yield from gpu_rows(bench) if bench.on_gpu else cpu_rows(bench)
    # oclupload starts the driver and builds nothing.
    added = start_time("oclsobel") - start_time("oclupload")
    yield Row("a warm start, beyond the driver's own", added, goal="50 ms", unit="ms")
