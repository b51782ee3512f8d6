import matrices
import podium_kernels as pk
import torch
from support import DEVICE, EMULATED, EPS, Case, needs_emulator, norm, pretend, qr_errors, randn


class Qr(Case):
    def check(self, a, mode="reduced"):
        """Both factors, and the reflectors, which must be those of LAPACK."""
        q, r = pk.qr(a, mode)
        expected = torch.linalg.qr(a.double(), mode)
        self.assertEqual((q.shape, r.shape), (expected.Q.shape, expected.R.shape))
        self.assertLess(max(qr_errors(a, q, r)), 0.5)
        self.assert_close(q, expected.Q.float(), 1e-3)
        self.assert_close(r, expected.R.float(), 1e-3)

    def test_small_matrices_of_any_shape(self):
        sizes = [1, 3, 4, 5, 9, 13, 17, 32, 33, 49, 64]
        for i, m in enumerate(sizes):
            for j, n in enumerate(sizes):
                with self.subTest(m=m, n=n):
                    self.check(
                        randn(35 if m * n < 30 else 2, m, n),
                        "complete" if (i + j) % 3 == 0 else "reduced",
                    )

    def test_strips_tall_square_and_wide(self):
        for seed, shape in enumerate(
            [
                (65, 1),
                (1, 65),
                (65, 65),
                (96, 96),
                (130, 33),
                (20, 100),
                (64, 131),
                (70, 160),
                (150, 100),
            ]
        ):
            for mode in ("reduced", "complete")[: 1 + (shape[0] > shape[1])]:
                with self.subTest(shape=shape, mode=mode):
                    pretend(seed=seed)
                    self.check(randn(2, *shape), mode)

    def test_every_holder_of_a_strip(self):
        for seed, m in enumerate([257, 385, 513, 1025, 2049, 4097, 8193]):
            with self.subTest(m=m):
                pretend(seed=seed)
                # The emulator is slow on a ragged strip, which is factored column by column.
                self.check(randn(m, 500 if not EMULATED else 40 if m < 2000 else 64))

    def test_the_vendor_takes_taller_ones(self):
        self.check(randn(2, 16385, 40))

    @needs_emulator
    def test_a_smaller_card_turns_to_the_vendor_sooner(self):
        pretend(largest_cluster=8)
        self.check(randn(8193, 3))
        pretend(capability=89, shared_kib=100)
        for m, n, mode in [(256, 40, "reduced"), (257, 5, "complete"), (257, 270, "reduced")]:
            self.check(randn(2, m, n), mode)

    def test_geqrf_is_as_in_torch(self):
        for shape in [
            (5, 5),
            (20, 20),
            (32, 32),
            (9, 4),
            (4, 9),
            (100, 37),
            (37, 100),
            (70, 70),
            (8200, 3),
            (16400, 3),
        ]:
            with self.subTest(shape=shape):
                a = randn(2 - (shape[0] == 8200), *shape)
                for got, expected in zip(pk.geqrf(a), torch.geqrf(a.double()), strict=True):
                    self.assert_close(got, expected.float(), 1e-3)

    def test_fast_keeps_to_the_contests_gate(self):
        a = randn(1024, 96)
        residual, orthogonality = qr_errors(a, *pk.qr(a, fast=True))
        self.assertLess(residual, 20 * 1024 / 100)
        self.assertLess(orthogonality, 1)
        self.assertFalse(torch.equal(pk.geqrf(a, fast=True).a, pk.geqrf(a).a))

    def test_batches_and_strides_are_as_in_torch(self):
        big = randn(2, 3, 10, 7)
        for a in [
            big,
            big[0, 0],
            big.mT,
            big[:, ::2, 1::2, ::3],
            big.transpose(0, 1),
            big[:1].expand(4, 3, 10, 7),
        ]:
            self.check(a)
            got, expected = pk.qr(a, "r"), torch.linalg.qr(a, "r")
            self.assertEqual(got.Q.shape, expected.Q.shape)
            self.assert_close(got.R, expected.R)

    def test_empty_tensors_are_as_in_torch(self):
        for shape in [(0, 0), (0, 3), (3, 0), (0, 4, 5), (2, 3, 0), (2, 0, 3)]:
            a = torch.empty(shape, device=DEVICE)
            torch.testing.assert_close(tuple(pk.geqrf(a)), tuple(torch.geqrf(a)))
            for mode in ("reduced", "complete", "r"):
                torch.testing.assert_close(tuple(pk.qr(a, mode)), tuple(torch.linalg.qr(a, mode)))

    def test_zeros_and_repeated_columns_still_give_an_orthogonal_q(self):
        for m, n in [(12, 9), (60, 60), (130, 100), (70, 130)]:
            a = randn(3, m, n)
            a[0], a[1, :, n // 4 : 3 * n // 4], a[2, :, 1:] = 0, 0, a[2, :, :1]
            self.assertLess(max(qr_errors(a, *pk.qr(a))), 1, (m, n))

    def test_a_bad_matrix_spares_its_neighbours(self):
        for m, n in [(4, 4), (12, 9), (100, 70)]:
            a = randn(4, m, n)
            a[1, 0, 0], a[2, 1, 1] = torch.nan, torch.inf
            q, r = pk.qr(a)
            self.assertLess(max(qr_errors(a[::3], q[::3], r[::3])), 0.5)
            self.assertEqual(r.isfinite().flatten(1).all(1).tolist(), [True, False, False, True])

    def test_classic_matrices_pass_the_strict_gate_wherever_torch_does(self):
        for n in [24, 60, 130] + [512, 2048] * (not EMULATED):
            a = torch.stack([make(n) for make in matrices.GENERAL.values()]).float().to(DEVICE)
            ours, theirs = pk.qr(a), torch.linalg.qr(a)
            for i, name in enumerate(matrices.GENERAL):
                if max(qr_errors(a[i], theirs.Q[i], theirs.R[i])) <= 1:
                    with self.subTest(name, n=n):
                        self.assertLessEqual(max(qr_errors(a[i], ours.Q[i], ours.R[i])), 1)

    def test_sparse_columns_keep_a_margin(self):
        a = matrices.GENERAL["sparse after small"](512)[:, :288].float().to(DEVICE)
        h, tau = pk.geqrf(a)
        q = torch.linalg.householder_product(h.double(), tau.double())
        self.assertLess(norm(q @ h[:288].double().triu() - a), 70 * EPS * norm(a))

    def test_other_inputs_get_a_clear_error(self):
        with self.assertRaisesRegex(TypeError, "geqrf takes torch.float32, and got torch.float64"):
            pk.geqrf(randn(2, 2).double())
        with self.assertRaisesRegex(ValueError, "no mode 'full'"):
            pk.qr(randn(2, 2), "full")
