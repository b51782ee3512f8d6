#pragma once

#include <span>
#include <vector>

#include "core/result.h"

namespace podium::stats {

// All of these need at least one sample.
double mean(std::span<const double> samples);
double standard_deviation(std::span<const double> samples);
double geometric_mean(std::span<const double> samples);
// Interpolates between the two nearest samples.
double quantile(std::span<const double> samples, double share);
double median(std::span<const double> samples);

// The pair of order statistics that holds the true median with 95% confidence, whatever the
// distribution. Below six samples no pair does, and this is their range.
Interval median_interval(std::span<const double> samples);

struct Estimate {
  double value = 0;
  Interval interval;
};

// The geometric mean of independent estimates, their errors added in quadrature.
Estimate geometric_mean(std::span<const Estimate> estimates);

// Student's t that leaves `tail` of the probability above it.
double student_t(double tail, int degrees_of_freedom);

}  // namespace podium::stats
