#pragma once

#include "submission/program.h"

namespace podium {

// Compiles a .cu or .cpp submission to a shared library, or finds it in the cache.
Program build_native(const Submission& submission, const Spec& spec, const BuildOptions& options);

}  // namespace podium
