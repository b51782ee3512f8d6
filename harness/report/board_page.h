#pragma once

#include <string>

#include "store/board.h"

namespace podium::report {

// One HTML file that needs no other. With `sources`, the leading entries' sources and logs too.
std::string board_page(const std::vector<Board>& boards, Store& store, bool sources);

}  // namespace podium::report
