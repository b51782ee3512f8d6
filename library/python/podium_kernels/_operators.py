"""Makes a function an operator, which torch.compile, vmap and autograd can then work with."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

NAMESPACE = "podium_kernels"
_library = torch.library.Library(NAMESPACE, "DEF")


def define(function: Callable[..., Any], outputs: Callable[..., Any], *tags: torch.Tag) -> Any:
    """`outputs` takes the same arguments, and returns empty tensors like the function's results."""
    name = function.__name__.removeprefix("run_")
    _library.define(name + torch.library.infer_schema(function, mutates_args=()), tags=tags)
    _library.impl(name, function, "CompositeExplicitAutograd")
    torch.library.register_fake(f"{NAMESPACE}::{name}", outputs, lib=_library)
    return getattr(getattr(torch.ops, NAMESPACE), name).default


def define_factorization(
    function: Callable[..., Any], outputs: Callable[..., Any], *tags: torch.Tag
) -> Any:
    """For a function of a batch of matrices and some options, whose results are all batches."""
    operator = define(function, outputs, *tags)

    def over_batch(_: Any, dims: tuple[int, ...], a: Tensor, *options: Any) -> tuple[Any, Any]:
        results = operator(a.movedim(dims[0], 0), *options)
        return results, (0,) * len(results)

    torch.library.register_vmap(operator, over_batch, lib=_library)
    return operator


def is_plain(a: Tensor) -> bool:
    """Whether nothing differentiates, traces or intercepts a call on this tensor.

    Such a call can skip autograd and the dispatcher, which take longer than a small factorization.
    """
    return not (
        torch.compiler.is_compiling()
        or (a.requires_grad and torch.is_grad_enabled())
        or type(a) is not Tensor
        or a.is_meta
        or a.is_neg()
        or forward_ad._current_level >= 0
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._get_tracing_state()
    )


def require_matrices(caller: str, a: Tensor) -> None:
    if a.dtype != torch.float32:
        raise TypeError(f"podium_kernels.{caller} takes torch.float32, and got {a.dtype}")
    if a.dim() < 2:
        raise ValueError(f"podium_kernels.{caller} needs at least 2 dimensions, and got {a.dim()}")


def without_autocast(tensor: Tensor) -> Any:
    """For derivatives, whose products autocast would round to 16 bits."""
    return torch.autocast(tensor.device.type, enabled=False)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def allows_tf32() -> bool:
    """Compiled code has a guard on this switch, but cannot read it by this name."""
    return bool(torch.backends.cuda.matmul.fp32_precision == "tf32")


def without_tf32(*tensors: Tensor) -> list[Tensor]:
    """For derivatives too. The switch for TF32 is the whole process's, so it is left alone."""
    return [tensor.double() if allows_tf32() else tensor for tensor in tensors]
