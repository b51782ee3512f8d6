#pragma once

#include "core/json.h"
#include "core/result.h"

namespace podium {

constexpr int kResultSchema = 1;

Json json_of(const Interval& interval);
Json json_of(const DeviceInfo& device);
Json json_of(const Result& result);
// Throws InputError for anything but a result in a schema that this version knows.
Result result_from(const JsonView& json);

}  // namespace podium
