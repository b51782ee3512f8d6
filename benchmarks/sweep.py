"""On a GPU, with podium_kernels installed: Podium judges the library on a seeded sweep of shapes.

    python3 benchmarks/sweep.py cholesky|qr [SHAPES [SEED]] > result.json

Every call must pass the strict gate. Times are the GPU's, and the baseline is the problem's own:
the quicker of the vendor's batched and looped routines.
"""

from __future__ import annotations

import importlib.util
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

LARGEST_N, LARGEST_BATCH = 12_000, 200_000
MOST_ELEMENTS = 150_000_000
LEAST_VENDOR_US = 50  # below this, both times are mostly those of a launch
PODIUM = os.environ.get("PODIUM", str(Path(__file__).parents[1] / "build/podium"))
CALLS = {"cholesky": "cholesky_ex(data).L", "qr": "geqrf(data)"}
Shape = tuple[int, int, int]


def shapes_of(count: int, seed: int) -> Iterator[Shape]:
    """n rises evenly on a log scale, and the batch is drawn on one."""
    draw = random.Random(seed)
    yield LARGEST_BATCH, 1, 1
    for i in range(1, count - 1):
        n = round(LARGEST_N ** ((i + draw.random()) / (count - 1)))
        yield round(min(LARGEST_BATCH, MOST_ELEMENTS // n**2) ** draw.random()), n, n
    yield 1, LARGEST_N, LARGEST_N


def summary(times_us: list[tuple[float, float]]) -> str:
    """Each pair is the vendor's time and ours."""
    mean = statistics.geometric_mean(vendor / ours for vendor, ours in times_us)
    long = [vendor / ours for vendor, ours in times_us if vendor > LEAST_VENDOR_US]
    least = min(long, default=math.nan)
    return f"geometric mean {mean:.2f}; least where the vendor takes over 50 µs, {least:.2f}"


def main(problem: str, count: int = 40, seed: int = 1) -> None:
    package = importlib.util.find_spec("podium_kernels")
    if not package or not package.origin:
        sys.exit("podium_kernels is not installed; run pip install .")
    cases = [f"--case=batch={b},n={n},family=dense" for b, n, _ in shapes_of(count, seed)]
    with tempfile.TemporaryDirectory() as folder:
        entry = Path(folder, f"{problem}.py")
        entry.write_text(
            f"import sys\nsys.path.append({str(Path(package.origin).parents[1])!r})\n"
            f"import podium_kernels\n"
            f"def custom_kernel(data):\n    return podium_kernels.{CALLS[problem]}\n"
        )
        flags = ["--mode=benchmark", "--strict", f"--python={sys.executable}", "--json=-"]
        run = subprocess.run([PODIUM, "run", entry, *flags, *cases], stdout=subprocess.PIPE)
    sys.stdout.buffer.write(run.stdout)
    if run.returncode:
        sys.exit(run.returncode)
    timed = json.loads(run.stdout)["cases"]
    print(summary([(c["baseline_median_us"], c["median_us"]) for c in timed]), file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in CALLS:
        sys.exit(__doc__)
    main(sys.argv[1], *map(int, sys.argv[2:]))
