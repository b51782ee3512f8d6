#!POPCORN leaderboard cholesky
"""PyTorch's own factorization."""

import torch


def custom_kernel(data: torch.Tensor) -> torch.Tensor:
    factor: torch.Tensor = torch.linalg.cholesky_ex(data).L
    return factor
