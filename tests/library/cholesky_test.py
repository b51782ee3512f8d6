import matrices
import podium_kernels as pk
import torch
from support import DEVICE, EMULATED, EPS, Case, cholesky_error, norm, positive_definite, pretend

# On both sides of each regime's edge.
SIZES = [1, 2, 5, 8, 9, 12, 13, 16, 17, 24, 25, 32, 33, 48, 49, 64, 65, 80, 81, 96, 97, 112, 113]
SIZES += [128, 129, 257]
# Rows that are aligned, but do not fill their tiles.
SIZES += [20, 36, 60, 68, 84, 100, 124, 132, 260]
SIZES += [1000, 6200, 6201] * (not EMULATED)
ONE_A_REGIME = [7, 11, 13, 22, 30, 50, 70, 100, 121, 150]


class Cholesky(Case):
    def test_every_regime_reads_one_triangle(self):
        for n in SIZES:
            with self.subTest(n=n):
                pretend(seed=n)
                a = positive_definite(131 if n <= 8 else 19 if n <= 32 else 2, n)
                factor, info = pk.cholesky_ex(a + torch.full_like(a, torch.nan).triu(1))
                self.assertLess(cholesky_error(a, factor), 0.25)
                self.assertTrue(torch.equal(factor, factor.tril()))
                self.assertEqual(info.tolist(), [0] * len(a))

    def test_fast_keeps_to_the_contests_gate(self):
        a = positive_definite(2, 270)
        factor = pk.cholesky(a + torch.full_like(a, torch.nan).triu(1), fast=True)
        self.assertTrue(1 < cholesky_error(a, factor) < 20 * 270 / 100)

    def test_batches_strides_and_upper_are_as_in_torch(self):
        big = positive_definite(2, 3, 12)
        off_alignment = torch.cat([big.new_zeros(1), big.flatten()])[1:].view(big.shape)
        for a in [
            big,
            big[0, 0],
            big.mT,
            big[:, ::2, 1::2, 1::2],
            big.transpose(0, 1),
            big[:1].expand(4, 3, 12, 12),
            off_alignment,
        ]:
            for upper in (False, True):
                got = pk.cholesky_ex(a, upper=upper)
                expected = torch.linalg.cholesky_ex(a, upper=upper)
                self.assert_close(got.L, expected.L)
                torch.testing.assert_close(got.info, expected.info)
        self.assertTrue(torch.equal(pk.cholesky(big.triu(), upper=True).mT, pk.cholesky(big)))

    def test_empty_tensors_are_as_in_torch(self):
        for shape in [(0, 0), (0, 5, 5), (3, 0, 0), (2, 0, 4, 4)]:
            a = torch.empty(shape, device=DEVICE)
            torch.testing.assert_close(tuple(pk.cholesky_ex(a)), tuple(torch.linalg.cholesky_ex(a)))

    def test_info_is_lapacks_and_neighbours_are_spared(self):
        for n, fast in [(n, False) for n in ONE_A_REGIME] + [(260, True)]:
            with self.subTest(n=n):
                a = positive_definite(7 if n < 200 else 3, n)
                clean = pk.cholesky(a, fast=fast)
                spoils = [
                    (n // 2, -1.0),
                    (0, 0.0),
                    (n - 1, torch.nan),
                    (n // 3, -torch.inf),
                    (n - 2, 1e-9),
                ]
                expected = [0] * len(a)
                for i, (row, value) in zip(range(1, len(a) - 1), spoils, strict=False):
                    a[i, row, row], expected[i] = value, row + 1
                factor, info = pk.cholesky_ex(a, fast=fast)
                self.assertEqual(info.tolist(), expected)
                for i, order in enumerate(expected):
                    done = order - 1 if order else n
                    self.assert_close(
                        factor[i, :done], clean[i, :done], 2e-3 if fast and order else 2e-5
                    )

    def test_a_bad_value_below_the_diagonal_fails_at_its_row(self):
        for n in ONE_A_REGIME:
            a = positive_definite(4, n)
            for i, value in enumerate([torch.nan, torch.inf, 1e30, 100]):
                a[i, n - 2 - i, 1] = value
            self.assertEqual(pk.cholesky_ex(a).info.tolist(), [n - 1 - i for i in range(4)], n)

    def test_cholesky_raises_as_torch_does(self):
        a = positive_definite(3, 5)
        a[1, 3, 3] = -1
        for call in (pk.cholesky, lambda a: pk.cholesky_ex(a, check_errors=True)):
            with self.assertRaisesRegex(torch.linalg.LinAlgError, r"Batch element 1.* order 4 "):
                call(a)

    def test_it_shifts_only_if_asked_and_says_which(self):
        for n in ONE_A_REGIME:
            with self.subTest(n=n):
                a = positive_definite(3, n)
                a[1], a[2, n - 1, n - 1] = 1, -1
                self.assertEqual(pk.cholesky_ex(a).info.tolist(), [0, 2, n])
                factor, info, shifted = pk.cholesky_ex(a, shift=True)
                self.assertEqual(info.tolist(), [0, 0, n])
                self.assertEqual(shifted.tolist(), [False, True, True])
                self.assertLess(cholesky_error(a[:2], factor[:2]), 1)
                added = (factor[1].double() @ factor[1].double().mT - 1).diagonal()
                self.assertTrue(0 < added.min() <= added.max() < 25 * EPS * norm(a[1]))

    def test_classic_matrices_pass_the_strict_gate_wherever_torch_does(self):
        for n in [24, 100, 200] + [512, 2048] * (not EMULATED):
            a = torch.stack([make(n) for make in matrices.POSITIVE.values()]).float().to(DEVICE)
            ours, theirs = pk.cholesky_ex(a), torch.linalg.cholesky_ex(a)
            self.assertGreater(int((theirs.info == 0).sum()), len(a) // 2)
            for i, name in enumerate(matrices.POSITIVE):
                if theirs.info[i] == 0 and cholesky_error(a[i], theirs.L[i]) <= 1:
                    with self.subTest(name, n=n):
                        self.assertEqual(ours.info[i], 0)
                        self.assertLessEqual(cholesky_error(a[i], ours.L[i]), 1)

    def test_any_scale_will_do(self):
        for n in ONE_A_REGIME:
            a = positive_definite(2, n) * torch.tensor([1e-30, 1e36], device=DEVICE)[:, None, None]
            self.assertLess(cholesky_error(a, pk.cholesky(a)), 0.25, n)

    def test_other_inputs_get_a_clear_error(self):
        for dtype in (torch.float64, torch.float16, torch.complex64, torch.int32):
            with self.assertRaisesRegex(TypeError, f"takes torch.float32, and got {dtype}"):
                pk.cholesky(torch.ones(2, 2, dtype=dtype, device=DEVICE))
        with self.assertRaisesRegex(ValueError, "square matrices, and got 2 by 3"):
            pk.cholesky(torch.ones(2, 3, device=DEVICE))
        with self.assertRaisesRegex(ValueError, "at least 2 dimensions"):
            pk.cholesky(torch.ones(2, device=DEVICE))
