// Picks who holds a strip, by the matrices' height and the device's shared memory.
#pragma once

#include "../common/device.cuh"
#include "strips.cuh"

namespace qr {

// For asking what fits. A block's shared memory fills its multiprocessor, whatever the kernel.
template <class Config>
__global__ void stand_in() {}

// For the device that is current when it is made. Calls that share a workspace must not overlap.
template <class Extent>
class Plan {
 public:
  Plan(std::int64_t batch, Extent extent) : batch_(batch), extent_(extent) {
    with_config([&]<class Config>(Config) {
      if constexpr (Config::kBlocks > common::kPortableCluster)
        holds_large_cluster_ = strips::launch_of<Config>(1, nullptr).fits(stand_in<Config>);
    });
  }

  [[nodiscard]] const Extent& extent() const { return extent_; }

  // Whether the device can hold a strip. The rest is of use only if so.
  [[nodiscard]] bool fits() const {
    return with_config([](auto) {});
  }

  [[nodiscard]] common::WorkspaceSize workspace() const {
    common::Carver carver(nullptr);
    const strips::Job<Extent> job(batch_, extent_, {}, carver);
    return {carver.used(), job.counter_bytes()};
  }

  [[nodiscard]] strips::Job<Extent> job(const Tensors& tensors, void* workspace) const {
    common::Carver carver(workspace);
    return {batch_, extent_, tensors, carver};
  }

  template <class Accuracy>
  void run(const Tensors& tensors, void* workspace, cudaStream_t stream) const {
    with_config([&]<class Config>(Config) {
      strips::Job<Extent> ordered = job(tensors, workspace);
      ordered.lag = lag_for<Config>();
      strips::launch_of<Config>(batch_ * extent_.strips(), stream)(
          strips::geqrf<Config, Accuracy, Extent>, ordered);
    });
  }

  // Calls use() with the first config that has room for a strip, and says whether one had.
  template <class Use>
  bool with_config(const Use& use) const {
    using strips::StripConfig;
    return first_with_room<StripConfig<1, 8, 1, 1>, StripConfig<1, 12, 1, 1>,
                           StripConfig<2, 8, 1, 2>, StripConfig<2, 16, 1, 1>,
                           StripConfig<2, 16, 2, 1>, StripConfig<2, 16, 4, 1>,
                           StripConfig<2, 16, 8, 1>, StripConfig<2, 16, 16, 1>>(use);
  }

 private:
  // A small batch waits for its panels, not for memory.
  template <class Config>
  [[nodiscard]] int lag_for() const {
    const int at_once = device_.multiprocessors * Config::kBlocksPerSm / Config::kBlocks;
    const int lag = std::max(1, at_once / 7);
    return Config::kMayPair && batch_ > 3 * lag ? lag : 0;
  }

  template <class Config, class... Larger, class Use>
  bool first_with_room(const Use& use) const {
    // A cluster is not even compiled for a target without those.
    if constexpr (Config::kBlocks == 1 || common::kHasHopperFeatures) {
      if (extent_.rows() <= Config::kMostRows &&
          (Config::kBlocks <= common::kPortableCluster || holds_large_cluster_) &&
          device_.blocks_that_fit(sizeof(strips::Shared<Config>)) > 0) {
        use(Config{});
        return true;
      }
    }
    if constexpr (sizeof...(Larger) > 0) {
      return first_with_room<Larger...>(use);
    } else {
      return false;
    }
  }

  std::int64_t batch_;
  Extent extent_;
  common::Device device_;
  bool holds_large_cluster_ = true;  // asked only where one is needed
};

}  // namespace qr
