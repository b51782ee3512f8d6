// The kernels behind CudaDevice. All run on the default stream.
#pragma once

#include <cstddef>

namespace podium {

// Lowers *first to the offset of the first byte that differs.
void launch_find_difference(const void* a, const void* b, std::size_t bytes,
                            unsigned long long* first);
// Reads every byte of a block of zeros.
void launch_read_zeros(void* zeros, std::size_t bytes);

}  // namespace podium
