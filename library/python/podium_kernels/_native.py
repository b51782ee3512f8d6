"""Runs the plans of libpodium_kernels on tensors. binding.cpp is the other end."""

from __future__ import annotations

import ctypes
import functools
import threading
import weakref
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import ClassVar

import torch

LIBRARY = Path(__file__).with_name("libpodium_kernels.so")
KEPT_PLANS = 256  # by each thread. They own no workspace and no handle, so they hold little
# By podium::kernels::Error. The rest are RuntimeError.
EXCEPTIONS: dict[int, type[Exception]] = {1: ValueError, 4: torch.OutOfMemoryError}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(LIBRARY))
    for name, result, arguments in [
        ("handles", c_void_p, []),
        ("run", c_int, [c_void_p] * 4),
        ("error", c_int, [c_void_p]),
        ("message", c_char_p, [c_void_p]),
        ("workspace_bytes", c_size_t, [c_void_p]),
        ("close", None, [c_void_p]),
    ]:
        function = getattr(loaded, f"podium_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


class Handles:
    """A thread's loan of cuBLAS and cuSOLVER handles.

    They are never destroyed, since that would break a graph that any thread is capturing.
    """

    spare: ClassVar[list[int]] = []

    def __init__(self) -> None:
        try:
            self.address = self.spare.pop()
        except IndexError:
            self.address = library().podium_handles()
        weakref.finalize(self, self.spare.append, self.address)


class Plan:
    def __init__(
        self, handles: Handles, kernel: str, device: int, options: tuple[int, ...]
    ) -> None:
        make = getattr(library(), f"podium_plan_{kernel}")
        make.restype = c_void_p
        self.kernel = kernel
        self.handle: int = make(
            device, c_void_p(handles.address), (c_int64 * len(options))(*options)
        )
        # Not at exit, when CUDA may have shut down.
        closing = weakref.finalize(self, library().podium_close, self.handle)
        closing.atexit = False  # type: ignore[misc]
        self.check(library().podium_error(self.handle))
        self.workspace_bytes: int = library().podium_workspace_bytes(self.handle)

    def check(self, error: int) -> None:
        if error:
            message = library().podium_message(self.handle).decode()
            raise EXCEPTIONS.get(error, RuntimeError)(f"podium_kernels.{self.kernel}: {message}")


this_thread = threading.local()


def plan_for(kernel: str, device: int, options: tuple[int, ...]) -> Plan:
    if not hasattr(this_thread, "plans"):
        this_thread.plans = functools.lru_cache(KEPT_PLANS)(functools.partial(Plan, Handles()))
    plan: Plan = this_thread.plans(kernel, device, options)
    return plan


def stream_of(device: torch.device) -> int:
    if device.type != "cuda":
        raise ValueError(f"podium_kernels needs tensors on a CUDA device, and got one on {device}")
    return torch._C._cuda_getCurrentRawStream(device.index)  # makes no Stream object


def is_capturing(device: torch.device) -> bool:
    with torch.cuda.device(device):
        return torch.cuda.is_current_stream_capturing()


def dense(tensor: torch.Tensor, alignment: int) -> torch.Tensor:
    """The tensor itself if the kernels can read it where it is, or else a copy."""
    if tensor.is_contiguous() and tensor.data_ptr() % alignment == 0:
        return tensor
    if tensor.dtype.itemsize == 1:  # PyTorch cannot copy all of these as they are
        tensor = tensor.view(torch.uint8)
    return tensor.clone(memory_format=torch.contiguous_format)


def run(kernel: str, options: tuple[int, ...], tensors: Sequence[torch.Tensor]) -> None:
    """The workspace is the call's own, so calls on several streams, and in graphs, stay apart."""
    device = tensors[0].device
    stream = stream_of(device)
    with torch.cuda.device_of(tensors[0]):
        plan = plan_for(kernel, device.index or 0, options)
        size = plan.workspace_bytes
        workspace = allocate(size, device) if size else None
        pointers = (c_void_p * len(tensors))(*[tensor.data_ptr() for tensor in tensors])
        address = None if workspace is None else workspace.data_ptr()
        plan.check(library().podium_run(plan.handle, pointers, stream, address))


def allocate(size: int, device: torch.device) -> torch.Tensor:
    return torch.empty(size, dtype=torch.uint8, device=device)
