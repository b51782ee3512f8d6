#pragma once

#include <string>

#include "spec/spec.h"

namespace podium {

// The text of <podium/PROBLEM.h>.
std::string generate_header(const Spec& spec);

// The linker's names for the two functions that the header declares.
std::string kernel_symbol(const Spec& spec);
std::string prepare_symbol(const Spec& spec);

// "[batch, n, n]".
std::string shape_text(const TensorSpec& tensor);

}  // namespace podium
