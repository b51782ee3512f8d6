// What the targets of this build offer. Host and device code get the same answer, so a launch never
// asks for a feature that its kernel was built without, whichever card it then runs on.
#pragma once

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error these kernels need compute capability 8.0 or later
#endif

namespace common {

#ifdef __CUDA_ARCH_LIST__
constexpr int kTargets[]{__CUDA_ARCH_LIST__};  // in rising order
constexpr int kOldestTarget = kTargets[0];
#else
constexpr int kOldestTarget = 900;  // for tools that read the code without nvcc
#endif

// Clusters, bulk copies, and launches that start before the one before has ended.
constexpr bool kHasHopperFeatures = kOldestTarget >= 900;

// For device code only, since it may differ among the targets of one build.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || !defined(__CUDACC__)
constexpr bool kHasWgmma = true;
#else
constexpr bool kHasWgmma = false;
#endif

}  // namespace common
