"""cholesky and cholesky_ex."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

import torch
from torch import Tensor
from torch.linalg import solve_triangular

from . import _native, _operators


class CholeskyResult(NamedTuple):
    L: Tensor
    info: Tensor


class ShiftedCholeskyResult(NamedTuple):
    L: Tensor
    info: Tensor
    shifted: Tensor


def outputs(a: Tensor, *_: bool) -> tuple[Tensor, Tensor, Tensor]:
    batch = a.shape[:-2]
    return (
        a.new_empty(a.shape),
        a.new_empty(batch, dtype=torch.int32),
        a.new_empty(batch, dtype=torch.bool),
    )


def run_cholesky(a: Tensor, fast: bool, shift: bool) -> tuple[Tensor, Tensor, Tensor]:
    factor, info, shifted = outputs(a)
    if a.numel() == 0:
        return factor, info.zero_(), shifted.zero_()
    options = (info.numel(), a.shape[-1], fast, shift)
    _native.run("cholesky", options, [_native.dense(a, 16), factor, info, shifted])
    return factor, info, shifted


def run_checked_cholesky(a: Tensor, fast: bool, shift: bool) -> tuple[Tensor, Tensor, Tensor]:
    factor, info, shifted = run_cholesky(a, fast, shift)
    # A graph that is being captured has run nothing yet, and cannot be waited for.
    if a.numel() and not _native.is_capturing(a.device) and info.any():
        first = int(info.flatten().nonzero()[0])
        raise torch.linalg.LinAlgError(  # type: ignore[attr-defined]
            "podium_kernels.cholesky: "
            + (f"(Batch element {first}): " if a.dim() > 2 else "")
            + "the input is not positive-definite (the leading minor of order "
            + f"{int(info.flatten()[first])} is not positive-definite)."
        )
    return factor, info, shifted


operator = _operators.define_factorization(run_cholesky, outputs)
# The tag keeps it out of the graphs that torch.compile captures unasked.
checked = _operators.define_factorization(run_checked_cholesky, outputs, torch.Tag.cudagraph_unsafe)


def lower_with_half_diagonal(x: Tensor) -> Tensor:
    return (x.tril() + x.tril(-1)) / 2


class Factor(torch.autograd.Function):
    """As in PyTorch, the input is taken to be symmetric, and so its gradient is too."""

    generate_vmap_rule = True

    @staticmethod
    def forward(a: Tensor, check_errors: bool, fast: bool, shift: bool) -> Any:
        return (checked if check_errors else operator)(a, fast, shift)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: tuple[Tensor, Tensor, Tensor]) -> None:
        ctx.mark_non_differentiable(*output[1:])
        ctx.save_for_backward(output[0])
        if not torch.compiler.is_compiling():
            ctx.save_for_forward(output[0])

    @staticmethod
    def backward(ctx: Any, to_factor: Tensor, *_: Any) -> Any:
        factor, to_factor = _operators.without_tf32(*ctx.saved_tensors, to_factor)
        with _operators.without_autocast(factor):
            half = lower_with_half_diagonal(factor.mT @ to_factor)
            left_solved = solve_triangular(factor.mT, (half + half.mT) / 2, upper=True)
            to_a = solve_triangular(factor, left_solved, upper=False, left=False)
            return to_a.float(), None, None, None


class FactorWithTangent(Factor):
    """Apart, because torch.compile refuses a Function that has a jvp."""

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Any:
        factor, tangent = _operators.without_tf32(*ctx.saved_tensors, tangent)
        with _operators.without_autocast(factor):
            left_solved = solve_triangular(factor, tangent, upper=False)
            whitened = solve_triangular(factor.mT, left_solved, upper=True, left=False)
            return (factor @ lower_with_half_diagonal(whitened)).float(), None, None


def factorize(
    caller: str, a: Tensor, upper: bool, check_errors: bool, fast: bool, shift: bool
) -> tuple[Tensor, Tensor, Tensor]:
    _operators.require_matrices(caller, a)
    if a.shape[-2] != a.shape[-1]:
        raise ValueError(
            f"podium_kernels.{caller} needs square matrices, and got {a.shape[-2]} by {a.shape[-1]}"
        )
    a = a.mT if upper else a
    if _operators.is_plain(a):
        run = run_checked_cholesky if check_errors else run_cholesky
        factor, info, shifted = run(a, fast, shift)
    else:
        function = Factor if torch.compiler.is_compiling() else FactorWithTangent
        factor, info, shifted = function.apply(a, check_errors, fast, shift)
    return factor.mT if upper else factor, info, shifted


def cholesky(A: Tensor, *, upper: bool = False, fast: bool = False) -> Tensor:
    """torch.linalg.cholesky. It waits for the GPU, to raise LinAlgError for a bad matrix.

    From n = 256, `fast` allows a residual of 20·n·eps·‖A‖ in place of 100·eps·‖A‖.
    """
    return factorize("cholesky", A, upper, True, fast, False)[0]


@overload
def cholesky_ex(
    A: Tensor,
    *,
    upper: bool = False,
    check_errors: bool = False,
    fast: bool = False,
    shift: Literal[False] = False,
) -> CholeskyResult: ...


@overload
def cholesky_ex(
    A: Tensor,
    *,
    upper: bool = False,
    check_errors: bool = False,
    fast: bool = False,
    shift: Literal[True],
) -> ShiftedCholeskyResult: ...


def cholesky_ex(
    A: Tensor,
    *,
    upper: bool = False,
    check_errors: bool = False,
    fast: bool = False,
    shift: bool = False,
) -> CholeskyResult | ShiftedCholeskyResult:
    """torch.linalg.cholesky_ex.

    With `shift`, a matrix that is singular in fp32 is factored again with its diagonal raised by at
    most 24·eps·‖A‖, and a third result says which were.
    """
    factor, info, shifted = factorize("cholesky_ex", A, upper, check_errors, fast, shift)
    return ShiftedCholeskyResult(factor, info, shifted) if shift else CholeskyResult(factor, info)
