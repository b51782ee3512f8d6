#include <podium/kernels/cholesky.h>

#include "kernels/cholesky/per_thread.cuh"
#include "kernels/cholesky/plan.cuh"
#include "state.h"

namespace podium::kernels {
namespace {

struct UpTo12 {
  static constexpr int kSize = 12, kLanes = 4, kWarps = 4, kBlocksPerSm = 6;
};
struct UpTo16 {
  static constexpr int kSize = 16, kLanes = 8, kWarps = 4, kBlocksPerSm = 8;
};
struct UpTo24 {
  static constexpr int kSize = 24, kLanes = 8, kWarps = 4, kBlocksPerSm = 4;
};
struct UpTo80 {
  static constexpr int kWarps = 5, kBlocksPerSm = 4, kRaggedBlocksPerSm = 4;
};
struct UpTo112 {
  static constexpr int kWarps = 7, kBlocksPerSm = 2, kRaggedBlocksPerSm = 2;
};

struct CholeskyState : detail::State {
  CholeskyState(const Cholesky::Options& wanted, ::cholesky::panels::Blas& blas)
      : options(wanted), plan({wanted.batch, wanted.n}, [&] {
          return blas ? blas : blas = ::cholesky::panels::open_blas();
        }) {
    size = plan.workspace();
  }

  void launch(const Cholesky::Pointers& at, void* room, Stream stream) const {
    using namespace ::cholesky;
    const Report report{options.shift, at.info, at.shifted};
    const Args args{{options.batch, options.n}, at.a, at.l, room, stream};
    if (options.n <= per_thread::kLargest) return per_thread::launch(args, report);
    if (options.n <= UpTo12::kSize) return in_registers::launch<UpTo12>(args, report);
    if (options.n <= UpTo16::kSize) return in_registers::launch<UpTo16>(args, report);
    if (options.n <= UpTo24::kSize) return in_registers::launch<UpTo24>(args, report);
    if (options.n > 64 && options.n <= 80) return on_chip::launch<UpTo80>(args, report);
    if (options.n > 96 && options.n <= 112) return on_chip::launch<UpTo112>(args, report);
    if (options.fast) return plan.run<PlainProducts>(at.a, at.l, room, stream, report);
    plan.run<SplitProducts>(at.a, at.l, room, stream, report);
  }

  Cholesky::Options options;
  ::cholesky::Plan plan;
};

bool check_shape(const Cholesky::Options& options) {
  detail::require_size("batch", options.batch, 0);
  detail::require_size("n", options.n);
  detail::require_fewer("matrices", {options.batch});
  // The tiled regime counts its tasks in 31 bits.
  detail::require_fewer("elements", {options.batch, options.n, options.n}, 40);
  return options.batch > 0;
}

}  // namespace

Cholesky::Cholesky(const Options& options, const Placement& placement)
    : Plan(detail::make_state(
          placement, [&] { return check_shape(options); },
          [&](Handles::OfDevice& handles) {
            return std::make_unique<CholeskyState>(options, handles.blas);
          })) {}

Status Cholesky::run(const Pointers& pointers, Stream stream, void* workspace) {
  return detail::run_on_device(state_.get(), stream, workspace, [&](void* room) {
    detail::require_pointer("a", pointers.a, 16);
    detail::require_pointer("l", pointers.l, 16);
    if (pointers.l == pointers.a)
      throw detail::Failure(Error::bad_pointer, "l must not be a, which may be read twice");
    static_cast<const CholeskyState&>(*state_).launch(pointers, room, stream);
  });
}

}  // namespace podium::kernels
