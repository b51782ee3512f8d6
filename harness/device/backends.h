#pragma once

#include "device/device.h"

namespace podium {

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& info);

}  // namespace podium
