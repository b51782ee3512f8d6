// The card's own count of what it does, through CUPTI's PM sampling. It covers every process.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

struct CUpti_PmSampling_Object;
struct CUpti_Profiler_Host_Object;

namespace podium {

struct CounterSample {
  double start_us = 0;
  double end_us = 0;
  double sm_us = 0;         // in which the busiest SM worked
  double compute_us = 0;    // in which any launch was under way
  double switching_us = 0;  // from one context to another
  double blocks = 0;        // launched; counted in steps of kBlockStep
  double sent_bytes = 0;    // over PCIe, these samples among them
  double received_bytes = 0;
};

// A glance leaves out the counters that every SM would send, and its samples take compute_us for
// sm_us.
enum class Look : std::uint8_t { full, glance };

// One at a time on a GPU, and none beside a profiler. Everything throws UnsupportedError.
class Counters {
 public:
  static constexpr std::uint32_t kMostSamples = 65536;
  static constexpr unsigned kBlockStep = 128;

  // This process must have opened the device.
  explicit Counters(int device_index);

  // With room on the card for at least `samples`.
  void start(Look look, std::uint64_t interval_ns, std::uint32_t samples);
  void stop();
  // In order of time; none if there were more than `most`, or than there was room for. It takes
  // about 25 µs for each full one.
  std::vector<CounterSample> read(std::uint32_t most);

 private:
  struct Release {
    void operator()(CUpti_PmSampling_Object* sampler) const;
    void operator()(CUpti_Profiler_Host_Object* host) const;
  };

  struct Selection {
    std::unique_ptr<CUpti_Profiler_Host_Object, Release> host;
    std::vector<const char*> metrics;
    std::vector<std::uint8_t> config;
  };

  [[nodiscard]] Selection select(Look look) const;
  void configure(Look look, std::uint64_t interval_ns, std::uint32_t room);
  std::vector<CounterSample> read_image(std::size_t count);

  std::size_t device_index_;
  const char* chip_ = nullptr;
  std::vector<std::uint8_t> available_;
  std::map<Look, Selection> selections_;  // each made when it is first needed
  std::unique_ptr<CUpti_PmSampling_Object, Release> sampler_;
  std::vector<std::uint8_t> image_;  // the decoded samples
  Look look_ = Look::full;
  std::uint64_t interval_ns_ = 0;
  std::uint32_t room_ = 0;  // in samples
};

}  // namespace podium
