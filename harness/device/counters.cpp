#include "device/counters.h"

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "core/error.h"

// Fills in a function's parameters, calls it, and gives them back with its results.
#define PODIUM_CUPTI_CALL(function, Params, ...) \
  checked_cupti_call(#function, Params{.structSize = Params##_STRUCT_SIZE, __VA_ARGS__})

namespace podium {
namespace {

// On Hopper a full sample takes 5 KB, and a glance's 290 bytes. A smaller buffer is quicker to set
// up.
constexpr std::size_t sample_bytes(Look look) { return look == Look::full ? 8 << 10 : 1 << 10; }
constexpr std::uint32_t kLeastRoom = 8192;
// In the order of read_image(). Some chips have a counter under a second name.
const std::vector<std::vector<const char*>> kMetrics{
    {"gr__compute_cycles_active.max"},
    {"gpu__gr_cycles_active_cmd_ctxsw.max"},
    {"sys__cycles_elapsed.max"},
    {"gr__ctas_launched_realtime.sum", "gr__ctas_launched.sum"},
    {"pcie__write_bytes.sum", "PCI.TriageCompute.pcie__write_bytes.sum"},
    {"pcie__read_bytes.sum", "PCI.TriageCompute.pcie__read_bytes.sum"},
    {"sm__cycles_active.max"},
    {"gpc__cycles_elapsed.max"}};
constexpr std::size_t kMetricsOfAGlance = 6;

// Loaded on demand, since most commands have no use for it.
template <class Params>
CUptiResult cupti_call(const char* name, Params& params) {
  static void* const library =
      ::dlopen(fmt::format("libcupti.so.{}", CUDA_VERSION / 1000).c_str(), RTLD_NOW);
  void* const function = library ? ::dlsym(library, name) : nullptr;
  return function ? reinterpret_cast<CUptiResult (*)(Params*)>(function)(&params)
                  : CUPTI_ERROR_NOT_SUPPORTED;
}

template <class Params>
Params checked_cupti_call(const char* name, Params params) {
  const CUptiResult status = cupti_call(name, params);
  if (status == CUPTI_SUCCESS) return params;
  throw UnsupportedError(
      "the GPU's counters cannot be read ({} gave CUPTI error {}); they need root or the driver "
      "option NVreg_RestrictProfilingToAdminUsers=0, and no profiler or monitor holding them",
      name, static_cast<int>(status));
}

const char* known_name(CUpti_Profiler_Host_Object* host, const std::vector<const char*>& names) {
  for (const char* name : names) {
    CUpti_Profiler_Host_GetMetricProperties_Params params{
        .structSize = CUpti_Profiler_Host_GetMetricProperties_Params_STRUCT_SIZE,
        .pHostObject = host,
        .pMetricName = name};
    if (cupti_call("cuptiProfilerHostGetMetricProperties", params) == CUPTI_SUCCESS) return name;
  }
  throw UnsupportedError("this GPU has no counter {}; those from Ada and Hopper on have", names[0]);
}

}  // namespace

void Counters::Release::operator()(CUpti_PmSampling_Object* sampler) const {
  CUpti_PmSampling_Disable_Params params{.structSize = CUpti_PmSampling_Disable_Params_STRUCT_SIZE,
                                         .pPmSamplingObject = sampler};
  cupti_call("cuptiPmSamplingDisable", params);
}

void Counters::Release::operator()(CUpti_Profiler_Host_Object* host) const {
  CUpti_Profiler_Host_Deinitialize_Params params{
      .structSize = CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, .pHostObject = host};
  cupti_call("cuptiProfilerHostDeinitialize", params);
}

Counters::Counters(int device_index) : device_index_(device_index) {
  PODIUM_CUPTI_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
  chip_ = PODIUM_CUPTI_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                            .deviceIndex = device_index_)
              .pChipName;

  const auto ask_availability = [&] {
    return PODIUM_CUPTI_CALL(
        cuptiPmSamplingGetCounterAvailability, CUpti_PmSampling_GetCounterAvailability_Params,
        .deviceIndex = device_index_, .counterAvailabilityImageSize = available_.size(),
        .pCounterAvailabilityImage = available_.empty() ? nullptr : available_.data());
  };
  available_.resize(ask_availability().counterAvailabilityImageSize);
  ask_availability();
}

Counters::Selection Counters::select(Look look) const {
  Selection chosen;
  chosen.host.reset(
      PODIUM_CUPTI_CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                        .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = chip_,
                        .pCounterAvailabilityImage = available_.data())
          .pHostObject);
  auto* const host = chosen.host.get();
  for (const auto& names :
       std::span(kMetrics).first(look == Look::full ? kMetrics.size() : kMetricsOfAGlance))
    chosen.metrics.push_back(known_name(host, names));
  PODIUM_CUPTI_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                    .pHostObject = host, .ppMetricNames = chosen.metrics.data(),
                    .numMetrics = chosen.metrics.size());
  chosen.config.resize(PODIUM_CUPTI_CALL(cuptiProfilerHostGetConfigImageSize,
                                         CUpti_Profiler_Host_GetConfigImageSize_Params,
                                         .pHostObject = host)
                           .configImageSize);
  PODIUM_CUPTI_CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                    .pHostObject = host, .configImageSize = chosen.config.size(),
                    .pConfigImage = chosen.config.data());
  return chosen;
}

void Counters::configure(Look look, std::uint64_t interval_ns, std::uint32_t room) {
  if (!selections_.contains(look)) selections_.emplace(look, select(look));
  const auto& config = selections_.at(look).config;
  sampler_.reset();
  sampler_.reset(PODIUM_CUPTI_CALL(cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params,
                                   .deviceIndex = device_index_)
                     .pPmSamplingObject);
  PODIUM_CUPTI_CALL(cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params,
                    .pPmSamplingObject = sampler_.get(), .configSize = config.size(),
                    .pConfig = config.data(), .hardwareBufferSize = room * sample_bytes(look),
                    .samplingInterval = interval_ns,
                    .triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
  look_ = look;
  interval_ns_ = interval_ns;
  room_ = room;
}

void Counters::start(Look look, std::uint64_t interval_ns, std::uint32_t samples) {
  if (look != look_ || interval_ns != interval_ns_ || samples > room_)
    configure(look, interval_ns, std::bit_ceil(std::max(samples, kLeastRoom)));
  PODIUM_CUPTI_CALL(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params,
                    .pPmSamplingObject = sampler_.get());
}

void Counters::stop() {
  PODIUM_CUPTI_CALL(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params,
                    .pPmSamplingObject = sampler_.get());
}

std::vector<CounterSample> Counters::read(std::uint32_t most) {
  most = std::min(most, room_);
  auto& metrics = selections_.at(look_).metrics;
  image_.resize(PODIUM_CUPTI_CALL(
                    cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize_Params,
                    .pPmSamplingObject = sampler_.get(), .pMetricNames = metrics.data(),
                    .numMetrics = metrics.size(), .maxSamples = most)
                    .counterDataSize);
  PODIUM_CUPTI_CALL(cuptiPmSamplingCounterDataImageInitialize,
                    CUpti_PmSampling_CounterDataImage_Initialize_Params,
                    .pPmSamplingObject = sampler_.get(), .counterDataSize = image_.size(),
                    .pCounterData = image_.data());
  CUpti_PmSampling_DecodeData_Params decoded{
      .structSize = CUpti_PmSampling_DecodeData_Params_STRUCT_SIZE,
      .pPmSamplingObject = sampler_.get(),
      .pCounterDataImage = image_.data(),
      .counterDataImageSize = image_.size()};
  // An overflow of the card's buffer is an error.
  if (cupti_call("cuptiPmSamplingDecodeData", decoded) == CUPTI_SUCCESS && decoded.overflow == 0) {
    const auto info = PODIUM_CUPTI_CALL(
        cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
        .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    if (info.numCompletedSamples + 1 < most) return read_image(info.numCompletedSamples);
  }
  interval_ns_ = 0;  // the next start gets a new buffer, with none of these samples left in it
  return {};
}

std::vector<CounterSample> Counters::read_image(std::size_t count) {
  std::vector<CounterSample> samples;
  Selection& chosen = selections_.at(look_);
  std::uint64_t epoch_ns = 0;
  // The first sample reaches back to the last stop.
  for (std::size_t i = 1; i < count; ++i) {
    const auto when = PODIUM_CUPTI_CALL(
        cuptiPmSamplingCounterDataGetSampleInfo, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
        .pPmSamplingObject = sampler_.get(), .pCounterDataImage = image_.data(),
        .counterDataImageSize = image_.size(), .sampleIndex = i);
    std::array<double, 8> values{};
    PODIUM_CUPTI_CALL(cuptiProfilerHostEvaluateToGpuValues,
                      CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                      .pHostObject = chosen.host.get(), .pCounterDataImage = image_.data(),
                      .counterDataImageSize = image_.size(), .rangeIndex = i,
                      .ppMetricNames = chosen.metrics.data(), .numMetrics = chosen.metrics.size(),
                      .pMetricValues = values.data());
    const auto [compute, switching, cycles, blocks, sent, received, sm, gpc_cycles] = values;
    const double sm_share = look_ == Look::full ? sm / gpc_cycles : compute / cycles;
    if (!(cycles > 0) || !std::isfinite(sm_share)) continue;
    if (samples.empty()) epoch_ns = when.startTimestamp;
    const double start_us = static_cast<double>(when.startTimestamp - epoch_ns) / 1000;
    const double end_us = static_cast<double>(when.endTimestamp - epoch_ns) / 1000;
    const double length_us = end_us - start_us;
    samples.push_back({start_us, end_us, length_us * sm_share, length_us * compute / cycles,
                       length_us * switching / cycles, blocks, sent, received});
  }
  return samples;
}

}  // namespace podium
