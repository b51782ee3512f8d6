"""The operators under autograd, torch.func, torch.compile, streams and graphs."""

import threading
from concurrent.futures import ThreadPoolExecutor

import podium_kernels as pk
import torch
from podium_kernels import _native
from support import (
    DEVICE,
    EMULATED,
    Case,
    cholesky_error,
    needs_emulator,
    needs_gpu,
    positive_definite,
    qr_errors,
    randn,
)
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode


def calls():
    """Functions of a module like torch.linalg, each with an input."""
    yield lambda linalg, a: (linalg.cholesky(a),), positive_definite(2, 5)
    yield lambda linalg, a: (linalg.cholesky_ex(a, upper=True).L,), positive_definite(2, 5)
    for shape in [(4, 4), (6, 3), (3, 6)]:
        yield lambda linalg, a: tuple(linalg.qr(a)), randn(2, *shape)
    yield lambda linalg, a: tuple(linalg.qr(a, "complete")), randn(2, 3, 5)


def loss(linalg, call, a):
    return sum((3 * result).sin().sum() for result in call(linalg, a))


def gradient(function, a):
    a = a.detach().requires_grad_()
    return torch.autograd.grad(function(a), a)[0]


class FloatProducts(TorchDispatchMode):
    """Notes what a GPU could compute in TF32."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        names = ("mm", "bmm", "linalg_solve_triangular")
        if operator.overloadpacket.__name__ in names and args[0].dtype == torch.float32:
            self.seen.append(operator)
        return operator(*args, **kwargs or {})


class Derivatives(Case):
    def compare(self, transform):
        for i, (call, a) in enumerate(calls()):
            with self.subTest(i):
                got = transform(lambda x, call=call: loss(pk, call, x), a)
                expected = transform(lambda x, call=call: loss(torch.linalg, call, x), a.double())
                self.assert_close(got, expected.float(), 1e-4)

    def test_backward(self):
        self.compare(gradient)

    def test_backward_twice(self):
        self.compare(lambda f, a: torch.autograd.functional.hvp(f, a, torch.ones_like(a))[1])

    def test_forward(self):
        self.compare(lambda f, a: torch.func.jvp(f, (a,), (a.square(),))[1])

    def test_dual_tensors(self):
        def tangent(function, a):
            with forward_ad.dual_level():
                return forward_ad.unpack_dual(function(forward_ad.make_dual(a, a.square()))).tangent

        self.compare(tangent)

    def test_gradient_of_a_vmap(self):
        self.compare(lambda f, a: gradient(lambda x: torch.vmap(f)(x).sum(), a))

    def test_vmap_of_gradients(self):
        self.compare(lambda f, a: torch.vmap(torch.func.grad(f), in_dims=2)(a.movedim(0, 2)))

    def test_autocast_costs_no_accuracy(self):
        with torch.autocast(DEVICE):
            self.compare(gradient)

    def test_tf32_costs_no_accuracy(self):
        self.addCleanup(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("high")
        with FloatProducts() as products:
            self.test_backward()
            self.test_forward()
        self.assertEqual(products.seen, [])

    def test_what_torch_cannot_differentiate_is_refused(self):
        for call, words in [
            (lambda a: pk.qr(a, "r").R, "mode='r'"),
            (lambda a: pk.qr(a, "complete").R, "more rows than columns"),
            (lambda a: pk.geqrf(a).a, "no derivative; use qr"),
        ]:
            with self.assertRaisesRegex(RuntimeError, words):
                gradient(lambda a, call=call: call(a).sum(), randn(4, 3))


class Compiled(Case):
    def test_one_graph_serves_several_shapes_and_has_gradients(self):
        def both(linalg, a):
            q, r = linalg.qr(a)
            return (q.sin() @ linalg.cholesky(r @ r.mT, upper=True)).sum()

        compiled = torch.compile(
            lambda a: both(pk, a),
            fullgraph=True,
            dynamic=True,
            backend="aot_eager" if EMULATED else "inductor",
        )
        for shape in [(2, 7, 4), (3, 9, 5)]:
            a = randn(*shape)
            self.assert_close(
                gradient(compiled, a), gradient(lambda a: both(torch.linalg, a), a), 1e-3
            )

    def test_a_trace_holds_the_operator(self):
        traced = make_fx(lambda a: pk.cholesky_ex(a).L)(positive_definite(3))
        a = positive_definite(3)
        self.assertLess(cholesky_error(a, traced(a)), 1)

    def test_a_bad_matrix_still_raises(self):
        with self.assertRaises(torch.linalg.LinAlgError):
            torch.compile(pk.cholesky, fullgraph=True, backend="aot_eager")(-positive_definite(3))

    def test_the_operators_declare_their_results_rightly(self):
        operators = torch.ops.podium_kernels
        checks = ("test_schema", "test_faketensor")
        for operator, arguments in [
            (operators.cholesky, (positive_definite(2, 3).mT, False, True)),
            (operators.checked_cholesky, (positive_definite(2, 3), False, False)),
            (operators.qr, (randn(2, 3, 5).mT, "complete", False)),
        ]:
            results = torch.library.opcheck(operator.default, arguments, test_utils=checks)
            self.assertEqual(set(results.values()), {"SUCCESS"})


@needs_emulator
class Handles(Case):
    def test_many_shapes_and_threads_open_no_more_than_one_did(self):
        def plan(shapes):
            for i in range(shapes):
                _native.plan_for("cholesky", 0, (1, 7000 + i, 0, 0))
                _native.plan_for("qr", 0, (1, 20000 + i, 2, 0, 0))

        def handles_after(shapes):
            (thread := threading.Thread(target=plan, args=[shapes])).start()
            thread.join()
            return _native.library().emulated_handles()

        opened = handles_after(1)
        self.assertGreaterEqual(opened, 2)
        self.assertEqual([handles_after(300), handles_after(1)], [opened, opened])


@needs_gpu
class OnTheDevice(Case):
    def check(self, a, factor, factors):
        self.assertLess(cholesky_error(a, factor), 1)
        self.assertLess(max(qr_errors(a, *factors)), 1)

    def test_two_threads_on_two_streams(self):
        def work(a):
            with torch.cuda.stream(torch.cuda.Stream()):
                for i in range(1, 30):
                    self.check(a * i, pk.cholesky(a * i), pk.qr(a * i))

        inputs = [positive_definite(8, 700) for _ in range(2)]
        torch.cuda.synchronize()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(work, inputs))

    def test_a_graph_replays_on_new_inputs(self):
        for n in (20, 700, 8300):
            a = positive_definite(1, n)
            self.check(a, pk.cholesky(a), pk.qr(a))
            with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=torch.cuda.Stream()):
                results = pk.cholesky(a), pk.qr(a)
            for _ in range(3):
                a.diagonal(dim1=-2, dim2=-1).add_(1)
                graph.replay()
                self.check(a, *results)

    def test_a_bad_matrix_raises_where_the_compiler_captures_graphs(self):
        compiled, a = torch.compile(pk.cholesky, mode="reduce-overhead"), positive_definite(40)
        for _ in range(4):
            self.assertLess(cholesky_error(a, compiled(a)), 1)
        with self.assertRaises(torch.linalg.LinAlgError):
            compiled(-a)

    def test_every_device(self):
        for index in range(torch.cuda.device_count()):
            a = positive_definite(2, 300).cuda(index)
            self.check(a, pk.cholesky(a), pk.qr(a))
            self.assertEqual(torch.cuda.current_device(), 0)

    def test_a_tensor_on_the_cpu_gets_a_clear_error(self):
        with self.assertRaisesRegex(ValueError, "on a CUDA device"):
            pk.cholesky(torch.eye(2))
