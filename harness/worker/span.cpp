#include "worker/span.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "worker/entry.h"

namespace podium::worker {
namespace {

// What may honestly lie between the two events besides the span: waits between streams,
// and the start of a graph.
constexpr double kBracketAllowanceUs = 100;
// Waking the stream and the host after a gate that timed out.
constexpr double kWakeAllowanceUs = 500;
constexpr std::size_t kTimelineActivities = 200;
constexpr std::size_t kTimelineNameBytes = 120;

double between_us(std::uint64_t from_ns, std::uint64_t to_ns) {
  return to_ns > from_ns ? static_cast<double>(to_ns - from_ns) / 1000 : 0;
}

}  // namespace

std::optional<double> span_us(std::vector<Record>& records, const CallFacts& facts) {
  const bool collected = !records.empty() && std::ranges::all_of(records, [](const Record& r) {
    return r.start_ns != 0 && r.end_ns != 0;
  });
  // Counting them keeps a submission from hiding work under that name.
  const auto copies =
      std::erase_if(records, [](const Record& r) { return r.name == kGatherKernel; });
  if (std::cmp_greater(copies, facts.copies_out)) {
    throw Mishap(protocol::Claim::rule, "a kernel is named " + std::string(kGatherKernel) +
                                            ", as one of the worker's is; rename it");
  }
  if (!collected || std::cmp_less(copies, facts.copies_out)) return std::nullopt;

  double time_us = 0;
  if (!records.empty()) {
    time_us = between_us(std::ranges::min(records, {}, &Record::start_ns).start_ns,
                         std::ranges::max(records, {}, &Record::end_ns).end_ns);
  }
  // Work that left no record still delays the second event, and host time is free only up to a
  // point.
  return std::max({time_us, facts.bracket_us - kBracketAllowanceUs,
                   facts.elapsed_us - protocol::kGateTimeoutUs - kWakeAllowanceUs});
}

protocol::Timeline timeline_of(std::vector<Record> records) {
  std::ranges::sort(records, {}, &Record::start_ns);
  protocol::Timeline timeline;
  for (const Record& record : records) {
    if (timeline.activities.size() == kTimelineActivities) break;
    timeline.activities.push_back({demangle(std::string(record.name)).substr(0, kTimelineNameBytes),
                                   between_us(records[0].start_ns, record.start_ns),
                                   between_us(record.start_ns, record.end_ns)});
  }
  timeline.left_out = records.size() - timeline.activities.size();
  return timeline;
}

}  // namespace podium::worker
