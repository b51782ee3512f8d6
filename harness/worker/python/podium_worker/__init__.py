"""The worker for entries that run in Python. Timing and the channel stay in C++."""

import contextlib
import ctypes
import sys

# When conda's PyTorch is imported, its OpenMP warns that it may not write to /dev/shm. It does so
# before it reads KMP_WARNINGS.
with contextlib.suppress(OSError, AttributeError):
    ctypes.CDLL(f"{sys.base_prefix}/lib/libomp.so").kmp_set_warnings_off()
