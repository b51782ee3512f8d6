//!POPCORN leaderboard qr
// a = Q·R in geqrf's form for any batch and any n, to fp32 accuracy: tuned.cu with every product
// split in two.
#include "regimes.cuh"

std::size_t prepare(const podium::qr::Shape& shape) { return qr::prepare_regime(shape); }

void custom_kernel(const podium::qr::Args& args) { qr::launch_regime<qr::FullAccuracy>(args); }
