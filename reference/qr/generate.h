#pragma once

#include "problem/problem.h"

namespace podium::reference::qr {

void generate(const Instance& instance, std::uint64_t key);

}  // namespace podium::reference::qr
