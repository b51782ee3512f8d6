#!POPCORN leaderboard qr
"""PyTorch's own factorization."""

import torch


def custom_kernel(data: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    h, tau = torch.geqrf(data)
    return h, tau
