#!POPCORN leaderboard fp8_groupwise_gemm
"""c = a·bᵀ on operands scaled up to fp32."""

import torch


def custom_kernel(data: tuple[torch.Tensor, ...]) -> torch.Tensor:
    a, b, scales_a, scales_b = data
    rows_of_b = scales_b.repeat_interleave(128, dim=1)[:, : b.shape[1]]
    x = a.float() * scales_a.mT.repeat_interleave(128, dim=2)
    y = b.float() * rows_of_b.repeat_interleave(128, dim=2)
    return (x @ y.mT).bfloat16()
