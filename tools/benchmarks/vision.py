"""ocltensor and oclredact."""

from collections.abc import Iterator

from .harness import HD, Bench, Row, caps

# YOLO's usual preparation. Its padding is made once, which spares OpenCV some work.
OPENCV_SETUP = """frame = np.random.randint(0, 256, (1620, 1920), np.uint8)
padded = np.full((640, 640, 3), 114, np.uint8)"""
OPENCV_CALL = (
    "cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12), (640, 360), padded[140:500]); "
    "cv2.dnn.blobFromImage(padded, 1 / 255)"
)


def rows(bench: Bench) -> Iterator[Row]:
    memory, where = ("device", ", on the device") if bench.on_gpu else ("pool", "")

    def ours(line: str) -> float:
        return bench.pipeline(line, caps("NV12", HD), memory=memory)

    yield Row(
        f"ocltensor, 1080p NV12 to 640x640{where}",
        ours("ocltensor"),
        {"OpenCV on the CPU": bench.opencv(OPENCV_SETUP, OPENCV_CALL)},
        "25 us" if bench.on_gpu else "2x",
    )
    yield Row(
        f"ocltensor, 1080p P010 with PQ to 640x640{where}",
        bench.pipeline("ocltensor", caps("P010_10LE", HD, "colorimetry=bt2100-pq"), memory=memory),
    )
    for element in ("ocltensor source=regions width=224 height=224", "oclredact"):
        for count in (1, 16):
            options = (f"--memory={memory}", f"--regions={count}")
            timing = bench.timing(element, [caps("NV12", HD)], *options)
            regions = f"{count} moving region{'s' * (count > 1)} of 240x270"
            yield Row(
                f"{element}, {regions}{where}; launches: {timing.launches:.0f}",
                timing.microseconds,
                goal="the launches of one" if count > 1 else "",
            )
    for share, area in (("1%", "0.4,0.4,0.1,0.1"), ("25%", "0.2,0.2,0.5,0.5")):
        for method in ("pixelate", "blur"):
            line = f"oclredact method={method} areas={area}"
            yield Row(f"oclredact method={method}, {share} of 1080p NV12{where}", ours(line))
    if not bench.on_gpu:
        yield Row(
            "oclredact, 1% of a 1080p NV12 frame that must be copied first",
            bench.pipeline("oclredact areas=0.4,0.4,0.1,0.1", caps("NV12", HD), memory="foreign"),
        )
