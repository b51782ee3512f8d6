#include "linalg/vendor.h"

#include <dlfcn.h>

#include "core/error.h"

namespace podium::reference {
namespace {

void* loaded(void* result) {
  if (!result) {
    throw UnsupportedError("{}; put the CUDA Toolkit's libraries on LD_LIBRARY_PATH", ::dlerror());
  }
  return result;
}

void* open_library(const char* name, int major_version) {
  return loaded(::dlopen(fmt::format("lib{}.so.{}", name, major_version).c_str(), RTLD_LAZY));
}

}  // namespace

// Takes a function's symbol and its type from the one name, so that they cannot differ.
#define FUNCTION(name) reinterpret_cast<decltype(&(name))>(loaded(::dlsym(library, #name)))

const Cublas& cublas() {
  static void* const library = open_library("cublas", CUBLAS_VER_MAJOR);
  static const Cublas functions{FUNCTION(cublasCreate_v2), FUNCTION(cublasGetStatusString),
                                FUNCTION(cublasDgemmStridedBatched_64)};
  return functions;
}

const Cusolver& cusolver() {
  static void* const library = open_library("cusolver", CUSOLVER_VER_MAJOR);
  static const Cusolver functions{FUNCTION(cusolverDnCreate), FUNCTION(cusolverDnDpotrf_bufferSize),
                                  FUNCTION(cusolverDnDpotrf), FUNCTION(cusolverDnDgeqrf_bufferSize),
                                  FUNCTION(cusolverDnDgeqrf)};
  return functions;
}

}  // namespace podium::reference
