#!POPCORN leaderboard gemm_n256
"""c[m,256] = a[m,7168] · b[256,7168]ᵀ, summed in fp32."""

import torch


def custom_kernel(data: tuple[torch.Tensor, ...]) -> torch.Tensor:
    a, b = data
    return (a.float() @ b.float().T).half()
