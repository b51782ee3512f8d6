"""On a GPU, with podium_kernels installed: whole calls against PyTorch's, on sweep.py's shapes.

    python3 benchmarks/library.py [SHAPES [SEED]]

PyTorch calls cuSOLVER or cuBLAS. A call's time is the GPU's, with L2 cleared, or the host's where
that is longer. "error" is the residual of the first and last matrix, in units of eps·‖A‖.
"""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import podium_kernels
import torch
from sweep import Shape, shapes_of, summary

Routine = Callable[[torch.Tensor], Any]


def median_us(routine: Routine, a: torch.Tensor) -> float:
    flush = torch.empty(256 << 20, dtype=torch.uint8, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    routine(a)
    times: list[float] = []
    while len(times) < 3 or (len(times) < 30 and sum(times) < 50_000):
        flush.zero_()
        start.record()
        called = time.perf_counter()
        routine(a)
        host_us = 1e6 * (time.perf_counter() - called)
        end.record()
        end.synchronize()
        times.append(max(1000 * start.elapsed_time(end), host_us))
    return statistics.median(times)


def error(name: str, a: torch.Tensor, results: tuple[torch.Tensor, ...]) -> float:
    a, first, second = (x[[0, -1][: len(x)]].double() for x in (a, *results))
    if name == "cholesky_ex":
        product = first @ first.mT
    elif name == "geqrf":
        product = torch.ormqr(first, second, first.triu())
    else:
        product = first @ second
    residual = torch.linalg.matrix_norm(product - a, 1) / torch.linalg.matrix_norm(a, 1)
    return float(residual.max()) / torch.finfo(torch.float32).eps


def compare(name: str, ours: Routine, vendor: Routine, shapes: list[Shape]) -> None:
    print(f"\n{name:>20} {'PyTorch µs':>12} {'Podium µs':>12} {'speed-up':>9} {'error':>7}")
    times = []
    for shape in shapes:
        a = torch.randn(shape, device="cuda")
        if name == "cholesky_ex":
            a = a @ a.mT / shape[1] + torch.eye(shape[1], device="cuda")
        vendor_us, our_us = median_us(vendor, a), median_us(ours, a)
        times.append((vendor_us, our_us))
        label = "×".join(map(str, shape))
        figures = f"{vendor_us:12.1f} {our_us:12.1f} {vendor_us / our_us:9.2f}"
        print(f"{label:>20} {figures} {error(name, a, ours(a)):7.1f}", flush=True)
    print(summary(times))


def main(count: int = 40, seed: int = 1) -> None:
    if not torch.cuda.is_available():
        sys.exit("this needs a GPU, and a PyTorch for it")
    torch.manual_seed(seed)
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    shapes = list(shapes_of(count, seed))
    compare("cholesky_ex", podium_kernels.cholesky_ex, torch.linalg.cholesky_ex, shapes)
    compare("geqrf", podium_kernels.geqrf, torch.geqrf, shapes)
    with_q = [(640, 512, 512), (64, 2048, 256), (1, 4096, 4096)]
    compare("qr", podium_kernels.qr, torch.linalg.qr, with_q)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
