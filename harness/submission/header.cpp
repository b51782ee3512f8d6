#include "submission/header.h"

#include <fmt/format.h>

#include "core/text.h"

namespace podium {

std::string shape_text(const TensorSpec& tensor) {
  std::vector<std::string> extents;
  extents.reserve(tensor.shape.size());
  for (const auto& extent : tensor.shape) extents.push_back(one_line(extent.text()));
  return "[" + join(extents) + "]";
}

std::string generate_header(const Spec& spec) {
  std::string axes;
  for (const auto& axis : spec.axes) axes += fmt::format("  std::int64_t {};\n", axis.name);
  std::string tensors;
  for (const auto& tensor : spec.tensors) {
    tensors +=
        fmt::format("  {}{}* {};  // {}\n", tensor.is_output ? "" : "const ",
                    tensor.dtype == DType::f32 ? "float" : "podium::" + name_of(tensor.dtype),
                    tensor.name, shape_text(tensor));
  }
  return fmt::format(R"(// Generated from the problem.json of {name}.
#pragma once

#include <podium/submission.h>

namespace podium::{name} {{

struct Shape {{
{axes}}};

// Tensors are row-major, contiguous and aligned to 256 bytes.
struct Args : Shape {{
{tensors}  void* workspace;  // zeroed before the case's first call, then left alone
  std::size_t workspace_bytes;
#ifdef __CUDACC__
  cudaStream_t stream;
#else
  void* stream;  // null
#endif
}};
static_assert(sizeof(Args) == {words} * sizeof(std::int64_t));

}}  // namespace podium::{name}

// Optional and untimed, once per case; sees no data. Returns the bytes of workspace wanted.
std::size_t prepare(const podium::{name}::Shape& shape);

void custom_kernel(const podium::{name}::Args& args);
)",
                     fmt::arg("name", spec.name), fmt::arg("axes", axes),
                     fmt::arg("tensors", tensors),
                     fmt::arg("words", spec.axes.size() + spec.tensors.size() + 3));
}

std::string kernel_symbol(const Spec& spec) {
  return fmt::format("_Z13custom_kernelRKN6podium{}{}4ArgsE", spec.name.size(), spec.name);
}

std::string prepare_symbol(const Spec& spec) {
  return fmt::format("_Z7prepareRKN6podium{}{}5ShapeE", spec.name.size(), spec.name);
}

}  // namespace podium
