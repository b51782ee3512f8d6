#!POPCORN leaderboard gemm_n256
"""The kernel of native.cu, launched from Python into a new tensor."""

import ctypes
from pathlib import Path

import torch
from torch.utils.cpp_extension import load_inline

SOURCE = (Path(__file__).parent / "kernel.cuh").read_text()
LIBRARY = load_inline("one_kernel", "", SOURCE, is_python_module=False, no_implicit_headers=True)
launch = ctypes.CDLL(LIBRARY).launch


def custom_kernel(data: tuple[torch.Tensor, ...]) -> torch.Tensor:
    a, b = data
    c = a.new_empty(len(a), 256)
    launch(*(ctypes.c_void_p(t.data_ptr()) for t in (a, b, c)), len(a), None)
    return c
