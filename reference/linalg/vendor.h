// The functions of cuBLAS and cuSOLVER that the checkers call. Each library is loaded on first use,
// because loading takes longer than most commands do.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

namespace podium::reference {

struct Cublas {
  decltype(&cublasCreate_v2) create;
  decltype(&cublasGetStatusString) describe;
  decltype(&cublasDgemmStridedBatched_64) gemm;
};

struct Cusolver {
  decltype(&cusolverDnCreate) create;
  decltype(&cusolverDnDpotrf_bufferSize) potrf_words;
  decltype(&cusolverDnDpotrf) potrf;
  decltype(&cusolverDnDgeqrf_bufferSize) geqrf_words;
  decltype(&cusolverDnDgeqrf) geqrf;
};

// These throw UnsupportedError where the library is missing or damaged.
const Cublas& cublas();
const Cusolver& cusolver();

}  // namespace podium::reference
