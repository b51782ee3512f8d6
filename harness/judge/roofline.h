// The least time that a case's arithmetic and memory traffic could take on a device.
#pragma once

#include "core/result.h"
#include "spec/spec.h"

namespace podium {

// Dense operations per µs at the highest clock. A device without the unit uses the next wider one.
double peak_flops_per_us(const DeviceInfo& device, Unit unit);

// A case's result with its name, work and floor filled in.
CaseResult start_case(const Spec& spec, const Case& c, CaseKind kind, const DeviceInfo& device);

}  // namespace podium
