#include <atomic>
#include <shared_mutex>
#include <thread>

#include "batch/executor.h"
#include "batch/head_start.h"
#include "batch/queue.h"
#include "core/error.h"
#include "judge/perform.h"
#include "judge/without_gpu.h"

namespace podium::batch {
namespace {

using Built = std::shared_ptr<BuiltJob>;

// A faulty problem is no reason to stop the candidates of other problems.
Result evaluate_among_others(Bench& bench, const Job& job, const Program& program) {
  try {
    return perform(bench, job, program);
  } catch (const InputError& error) {
    if (job.spec.form == Form::built_in) throw;
    return start_result(job, bench.info(),
                        {.failure = Failure{Verdict::unsupported, error.what()}});
  }
}

class Pipeline {
 public:
  Pipeline(const Work& work, const std::vector<DeviceInfo>& gpus, int compilers)
      : work_(work),
        gpus_(gpus),
        compilers_(compilers),
        for_cpu_(compilers + 1),
        for_gpus_(compilers + gpus.size()) {}

  void run() {
    {
      std::vector<std::jthread> judges;
      judges.push_back(start([this] { judge(cpu_, for_cpu_); }));
      for (const DeviceInfo& gpu : gpus_) judges.push_back(start([&] { judge(gpu, for_gpus_); }));
      std::vector<std::jthread> builders(compilers_);
      for (auto& builder : builders) builder = start([this] { build(); });
      builders.clear();
      close_queues();
    }
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  // A fault outside any one job, such as a full store, stops every thread.
  std::jthread start(const std::function<void()>& body) {
    return std::jthread([this, body] {
      try {
        body();
      } catch (...) {
        if (!stopped_.exchange(true)) fault_ = std::current_exception();
        close_queues();
      }
    });
  }

  void close_queues() {
    for_cpu_.close();
    for_gpus_.close();
  }

  std::optional<Job> next() {
    const std::scoped_lock one_waits(next_mutex_);
    do {
      const std::scoped_lock lock(work_mutex_);
      if (stopped_) break;
      if (auto job = work_.next()) return job;
    } while (work_.await_more && work_.await_more());
    return std::nullopt;
  }

  void done(const Job& job, const Result& result) {
    const std::scoped_lock lock(work_mutex_);
    work_.done(job, result);
  }

  void build() {
    while (auto job = next()) {
      const bool on_cpu = job->plan.device == DeviceKind::cpu;
      // The turnstile lets a waiting CPU judge in; a shared mutex alone favours its readers.
      std::unique_lock turn(turnstile_);
      std::shared_lock busy(quiet_cpu_);
      turn.unlock();
      if (!on_cpu && gpus_.empty()) {
        done(*job, result_without_gpu(*job));
        continue;
      }
      const DeviceInfo& device = on_cpu ? cpu_ : gpus_[0];
      Program program = build_for(*job, device);
      // Should this fail, the worker meets the same fault, and it is reported then.
      guarded([&] { head_start_.give(*job, device, program); });
      busy.unlock();
      (on_cpu ? for_cpu_ : for_gpus_)
          .push(std::make_shared<BuiltJob>(BuiltJob{std::move(*job), std::move(program)}));
    }
  }

  void judge(const DeviceInfo& device, Queue<Built>& queue) {
    Bench bench(device);
    const bool on_cpu = device.kind == DeviceKind::cpu;
    const bool rebuilds = !on_cpu && device.compute_capability != gpus_[0].compute_capability;
    const std::size_t other_judges = on_cpu ? 0 : gpus_.size() - 1;
    std::optional<Built> following;
    while (const auto built = following ? following : queue.pop()) {
      if (stopped_) return;
      auto& [job, program] = **built;
      following =
          rebuilds || !job.plan.ranked.empty() ? std::nullopt : queue.pop_beyond(other_judges);
      bench.workers.expect(**built, following.value_or(nullptr));
      // Compilers would take the cores from a CPU submission that is being timed.
      std::unique_lock turn(turnstile_, std::defer_lock);
      std::unique_lock quiet(quiet_cpu_, std::defer_lock);
      if (on_cpu && !job.plan.ranked.empty()) {
        turn.lock();
        quiet.lock();
      }
      Result result;
      for (int attempt = 0;
           attempt < kAttempts && (attempt == 0 || result.verdict == Verdict::harness_error);
           ++attempt) {
        if (attempt > 0 || rebuilds) program = build_for(job, device);
        result = evaluate_among_others(bench, job, program);
      }
      done(job, result);
    }
  }

  const Work& work_;
  const std::vector<DeviceInfo>& gpus_;
  const DeviceInfo cpu_ = describe_cpu();
  int compilers_;
  HeadStart head_start_;
  Queue<Built> for_cpu_;
  Queue<Built> for_gpus_;
  std::mutex next_mutex_;
  std::mutex work_mutex_;
  std::mutex turnstile_;
  std::shared_mutex quiet_cpu_;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr fault_;
};

}  // namespace

void run_locally(const Work& work, const std::vector<DeviceInfo>& gpus, int compilers) {
  Pipeline(work, gpus, compilers).run();
}

}  // namespace podium::batch
