// Where Podium's own files and its state live.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/files.h"

namespace podium {

// The value of an environment variable that is set and not empty.
std::optional<std::string> environment_value(const char* name);
// The first executable of that name on PATH.
std::optional<fs::path> find_program(std::string_view name);

namespace paths {

fs::path executable();
// The folder that holds problems/, reference/ and kernels/: the checkout, or share/podium.
fs::path resources();
// A helper program or library that was built with this one.
fs::path helper(std::string_view name);
// Under PODIUM_HOME where that is set, else the XDG folders.
fs::path data();
fs::path cache();

}  // namespace paths
}  // namespace podium
