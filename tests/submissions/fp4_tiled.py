#!POPCORN leaderboard nvfp4_dual_gemm
"""Decodes FP4 from the tiled scales alone, and returns a new tensor."""

import torch


def decode(codes, tiled):
    rows, _, batch = codes.shape
    pairs = codes.view(torch.uint8).int()
    nibbles = torch.stack((pairs & 15, pairs >> 4), dim=2).reshape(rows, -1, batch)
    magnitudes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], device=codes.device)[nibbles & 7]
    # The view is [r % 32, r % 128 / 32, r / 128, s % 4, s / 4, l].
    scales = tiled.float().permute(2, 1, 0, 4, 3, 5).reshape(rows, -1, batch)
    return torch.where(nibbles > 7, -magnitudes, magnitudes) * scales.repeat_interleave(16, dim=1)


def custom_kernel(data):
    a, b1, b2, sfa, _, _, sfa_tiled, sfb1_tiled, sfb2_tiled, c = data
    m, n, batch = c.shape
    assert a.dtype == torch.float4_e2m1fn_x2 and sfa.dtype == torch.float8_e4m3fn
    assert sfa_tiled.shape == (32, 4, m // 128, 4, sfa.shape[1] // 4, batch)
    assert c.stride() == (n, 1, m * n)
    x = decode(a, sfa_tiled)
    gate = torch.einsum("mkl,nkl->mnl", x, decode(b1, sfb1_tiled))
    up = torch.einsum("mkl,nkl->mnl", x, decode(b2, sfb2_tiled))
    return (torch.nn.functional.silu(gate) * up).half().contiguous()
