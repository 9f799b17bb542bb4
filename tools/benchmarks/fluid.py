"""oclfluid, its radix sort beside CUB's and std::sort, and how a step grows with the particles."""

import subprocess
from collections.abc import Iterator

from .harness import BUILD, HD, Bench, Row, caps

PAIRS = 16_000_000

CUB_PROGRAM = f"""
#include <cub/device/device_radix_sort.cuh>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>
int main() {{
    const int count = {PAIRS};
    std::vector<unsigned> keys(count);
    std::generate(keys.begin(), keys.end(), std::mt19937());
    unsigned* arrays[4];
    for (unsigned*& array : arrays) cudaMalloc(&array, 4 * count);
    cudaMemcpy(arrays[0], keys.data(), 4 * count, cudaMemcpyHostToDevice);
    void* scratch = nullptr;
    size_t bytes = 0;
    auto sort = [&] {{
        const auto start = std::chrono::steady_clock::now();
        cub::DeviceRadixSort::SortPairs(
            scratch, bytes, arrays[0], arrays[1], arrays[2], arrays[3], count);
        if (cudaDeviceSynchronize() != cudaSuccess) exit(1);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }};
    sort();
    cudaMalloc(&scratch, bytes);
    double times[5];
    for (double& time : times) time = sort();
    std::sort(times, times + 5);
    printf("%f", times[2] * 1e6);
}}
"""


def timed(job: str, count: int) -> float:
    return float(subprocess.check_output([BUILD / "tools/time-fluid", job, str(count)]))


def rows(bench: Bench) -> Iterator[Row]:
    count, rate = (250_000, 60) if bench.on_gpu else (5000, 30)
    frames = caps("NV12", HD).replace("30/1", f"{rate}/1")
    # Long enough for the block to land and splash. The panning picture keeps stirring it.
    options = "--memory=pool", "--pan", f"--seconds={max(bench.seconds, 2)}"
    spent = bench.timing(f"oclfluid particles={count}", [frames], *options)
    case = f"oclfluid, {count:,} particles, 1080p{rate} NV12, system memory"
    yield Row(case, spent.microseconds, goal=f"{1e6 / rate:,.0f} us")

    case = "radix sort of 16 million 32-bit key and value pairs"
    if bench.on_gpu:
        cub = bench.cuda("sort.cu", CUB_PROGRAM, "-arch=native")
        yield Row(case, timed("sort", PAIRS), {"CUB": cub}, "at most twice CUB's time")
    else:
        standard = timed("std-sort", PAIRS) if bench.with_peers else None
        yield Row(case, timed("sort", PAIRS), {"std::sort": standard}, "3x")

    step = timed("step", count)
    yield Row(f"a step of {count:,} particles", step)
    yield Row(
        "the same with ten times as many", timed("step", 10 * count) / step, goal="10", unit="times"
    )
