#include "submission/resources.h"

#include "core/text.h"

namespace podium {
namespace {

bool has(std::string_view line, std::string_view words) {
  return line.find(words) != std::string_view::npos;
}

// The number that stands before `label`, or 0.
int number_before(std::string_view line, std::string_view label) {
  if (!has(line, label)) return 0;
  const auto words = split(line.substr(0, line.find(label)), " ");
  return words.empty() ? 0 : static_cast<int>(parse_number(words.back()).value_or(0));
}

}  // namespace

std::vector<KernelResources> kernel_resources(std::string_view compiler_log) {
  std::vector<KernelResources> kernels;
  bool open = false;  // device functions have such lines too
  for (const auto line : lines_of(compiler_log)) {
    if (const auto quoted = split(line, "'");
        has(line, "Compiling entry function") && quoted.size() > 1) {
      kernels.push_back({.name = demangle(quoted[1])});
      open = true;
    } else if (open && has(line, "bytes stack frame")) {
      kernels.back().stack_bytes = number_before(line, "bytes stack frame");
      kernels.back().spill_store_bytes = number_before(line, "bytes spill stores");
      kernels.back().spill_load_bytes = number_before(line, "bytes spill loads");
    } else if (open && has(line, "Used ")) {
      kernels.back().registers = number_before(line, "registers");
      kernels.back().shared_bytes = number_before(line, "bytes smem");
      open = false;
    }
  }
  return kernels;
}

std::string diagnostics_of(std::string_view compiler_log) {
  std::string text;
  for (const auto line : lines_of(compiler_log)) {
    const bool routine = (line.starts_with("ptxas info") && !has(line, "Performance Loss")) ||
                         has(line, "bytes stack frame");
    if (!routine) (text += line) += '\n';
  }
  return text;
}

}  // namespace podium
