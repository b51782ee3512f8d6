"""qr and geqrf."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.linalg import solve_triangular

from . import _native, _operators

MODES = {"r": 0, "reduced": 1, "complete": 2}  # as podium::kernels::Qr::Q


class QrResult(NamedTuple):
    Q: Tensor
    R: Tensor


class GeqrfResult(NamedTuple):
    a: Tensor
    tau: Tensor


def outputs(a: Tensor, mode: str, *_: bool) -> tuple[Tensor, Tensor, Tensor]:
    *batch, m, n = a.shape
    k = torch.sym_min(m, n)
    q_cols = {"r": 0, "reduced": k, "complete": m}[mode]
    return a.new_empty(a.shape), a.new_empty([*batch, k]), a.new_empty([*batch, m, q_cols])


def run_qr(a: Tensor, mode: str, fast: bool) -> tuple[Tensor, Tensor, Tensor]:
    h, tau, q = outputs(a, mode)
    if a.numel() == 0:
        q.zero_().diagonal(dim1=-2, dim2=-1).fill_(1)
    else:
        options = (a.shape[:-2].numel(), *a.shape[-2:], MODES[mode], fast)
        _native.run("qr", options, [_native.dense(a, 16), h, tau, q])
    return h, tau, q


operator = _operators.define_factorization(run_qr, outputs)


def factors(mode: str, h: Tensor, tau: Tensor, q: Tensor) -> tuple[Tensor, Tensor]:
    return q, (h if mode == "complete" else h[..., : tau.shape[-1], :]).triu()


def require_derivative(mode: str, r: Tensor) -> None:
    if mode == "r":
        raise RuntimeError("podium_kernels.qr has no derivative with mode='r'; use 'reduced'")
    if r.shape[-2] > r.shape[-1]:
        raise RuntimeError(
            "podium_kernels.qr has no derivative with mode='complete' and more rows than columns"
        )


class Factors(torch.autograd.Function):
    """The first k = min(m, n) columns are Q·U, with U the square at the left of R.

    So Qᵀ·dA·U⁻¹ over those columns is the sum of Qᵀ·dQ, which is skew, and dU·U⁻¹, which is upper
    triangular. Any further columns of R are just Qᵀ times those of A.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(a: Tensor, mode: str, fast: bool) -> Any:
        return factors(mode, *operator(a, mode, fast))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: tuple[Tensor, Tensor]) -> None:
        ctx.mode = inputs[1]
        ctx.save_for_backward(*output)
        if not torch.compiler.is_compiling():
            ctx.save_for_forward(*output)

    @staticmethod
    def backward(ctx: Any, to_q: Tensor, to_r: Tensor) -> Any:
        q, r, to_q, to_r = _operators.without_tf32(*ctx.saved_tensors, to_q, to_r)
        require_derivative(ctx.mode, r)
        k = r.shape[-2]
        with _operators.without_autocast(q):
            along = q.mT @ to_q
            mixed = along - to_r @ r.mT
            skew_part = (mixed - mixed.mT).tril(-1)
            to_left = q @ (skew_part - along) + to_q if q.shape[-2] > k else q @ skew_part
            to_left = solve_triangular(r[..., :k].mT, to_left, upper=False, left=False)
            to_a = q @ to_r + torch.nn.functional.pad(to_left, (0, r.shape[-1] - k))
            return to_a.float(), None, None


class FactorsWithTangent(Factors):
    """Apart, because torch.compile refuses a Function that has a jvp."""

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Any:
        q, r, tangent = _operators.without_tf32(*ctx.saved_tensors, tangent)
        require_derivative(ctx.mode, r)
        k = r.shape[-2]
        with _operators.without_autocast(q):
            solved = solve_triangular(r[..., :k], tangent[..., :k], upper=True, left=False)
            along = q.mT @ solved
            skew = along.tril(-1) - along.tril(-1).mT
            of_q = q @ (skew - along) + solved if q.shape[-2] > k else q @ skew
            return of_q.float(), (q.mT @ tangent - skew @ r).triu().float()


class Reflectors(torch.autograd.Function):
    """Without this, a gradient would be dropped where it should be refused."""

    generate_vmap_rule = True

    @staticmethod
    def forward(a: Tensor, fast: bool) -> Any:
        return operator(a, "r", fast)[:2]

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *_: Any) -> Any:
        raise NotImplementedError("podium_kernels.geqrf has no derivative; use qr")


def qr(A: Tensor, mode: str = "reduced", *, fast: bool = False) -> QrResult:
    """torch.linalg.qr. `fast` allows a residual of 20·m·eps·‖A‖ in place of about 100·eps·‖A‖."""
    _operators.require_matrices("qr", A)
    if mode not in MODES:
        raise ValueError(
            f"podium_kernels.qr has no mode {mode!r}; use 'reduced', 'complete' or 'r'"
        )
    if _operators.is_plain(A):
        q, r = factors(mode, *run_qr(A, mode, fast))
    else:
        function = Factors if torch.compiler.is_compiling() else FactorsWithTangent
        q, r = function.apply(A, mode, fast)
    return QrResult(A.new_empty(0) if mode == "r" else q, r)


def geqrf(input: Tensor, *, fast: bool = False) -> GeqrfResult:
    """torch.geqrf. For `fast`, see qr."""
    _operators.require_matrices("geqrf", input)
    if _operators.is_plain(input):
        return GeqrfResult(*run_qr(input, "r", fast)[:2])
    return GeqrfResult(*Reflectors.apply(input, fast))
