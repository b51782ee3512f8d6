// Numbers as a person reads them. An absent value is an empty string.
#pragma once

#include <optional>
#include <string>

#include "core/result.h"

namespace podium::report {

// "6.83 µs", "12.4 ms", "1.20 s".
std::string format_time(std::optional<double> us);
// "1.52x".
std::string format_factor(std::optional<double> factor);
// "0.4%", "62%"; "310x" from ten times on.
std::string format_share(std::optional<double> share);
// "±0.4%": half the interval over the value.
std::string format_spread(std::optional<double> value, std::optional<Interval> interval);
// TFLOP/s or GB/s, whichever bounds the case.
std::string format_rate(const CaseResult& c);
// "45 s", "3 min 20 s".
std::string format_duration(double seconds);

}  // namespace podium::report
