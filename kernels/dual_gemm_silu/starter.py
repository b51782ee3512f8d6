#!POPCORN leaderboard dual_gemm_silu
"""c = silu(A·B1ᵀ) ⊙ (A·B2ᵀ) on operands decoded to fp32. Every tensor has the batch axis last."""

import torch

MAGNITUDES = [0, 0.5, 1, 1.5, 2, 3, 4, 6]


def decode(codes: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    """From [rows, k/2, l] and [rows, k/16, l] to [l, rows, k]."""
    table = torch.tensor(MAGNITUDES + [-x for x in MAGNITUDES], device=codes.device)
    pairs = codes.view(torch.uint8).permute(2, 0, 1).int()
    values = torch.stack((table[pairs & 15], table[pairs >> 4]), dim=-1).flatten(2)
    return values * scales.permute(2, 0, 1).float().repeat_interleave(16, dim=2)


def custom_kernel(data: tuple[torch.Tensor, ...]) -> torch.Tensor:
    a, b1, b2, sfa, sfb1, sfb2, _, _, _, c = data
    x = decode(a, sfa)
    gate, up = x @ decode(b1, sfb1).mT, x @ decode(b2, sfb2).mT
    return c.copy_((torch.nn.functional.silu(gate) * up).permute(1, 2, 0))
