// The compiler flags that a submission may ask for. None names a file or a program.
#pragma once

#include <string>
#include <string_view>

namespace podium {

// Throws InputError for any other flag.
void require_allowed_flag(std::string_view flag);
// Whether it is meant for g++, and so needs -Xcompiler in front of it for nvcc.
bool is_host_flag(std::string_view flag);

}  // namespace podium
