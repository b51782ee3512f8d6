// The judge's end of a worker. The worker runs only while it is answering a request: at all other
// times it is frozen, so none of its threads can work off the clock.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "judge/arena.h"
#include "judge/job.h"
#include "judge/sighting.h"
#include "process/cpu_watch.h"
#include "process/sandbox.h"
#include "process/scratch.h"
#include "protocol/channel.h"
#include "submission/compile_server.h"

namespace podium {

struct CallTimes {
  protocol::Timed reported;
  double judge_us = 0;    // from thawing the worker to having frozen it again
  double delayed_us = 0;  // of that, freezing it, and either side's waits for a processor
  std::optional<CpuUse> cpu;
  double window_us = 0;  // from handing over the inputs to having the outputs
  std::optional<Sighting> seen;
  std::optional<double> glanced_us;  // what a glance at it shows, in place of `seen`
};

// After any failure the worker is dead. Its own faults before load() throw HarnessError.
class WorkerProcess {
 public:
  // Returns at once, so that the worker starts up while the judge does.
  WorkerProcess(const Job& job, const Program& program, const DeviceInfo& device,
                bool times_a_launch = false);

  // Once clock() is known. load() waits for that too.
  std::optional<Failure> await_start();
  std::optional<Failure> load();
  std::optional<Failure> open(const Arena& arena);
  std::optional<Failure> call(CallTimes& times, protocol::Call wish = {});
  std::optional<Failure> copy_out(CallTimes& times);
  // After each call, once its outputs are out of the worker's reach.
  std::optional<Failure> tidy();
  std::optional<Failure> timeline(protocol::Timeline& timeline);
  std::optional<Failure> close();
  // Ends the worker. A tool round it gets the time to write its report.
  ExitStatus quit();

  [[nodiscard]] bool alive() const { return alive_; }
  [[nodiscard]] const protocol::Started& clock() const { return started_; }
  [[nodiscard]] const std::vector<std::string>& containment() const { return child_->measures(); }
  // Whether a call has returned the very tensor that an earlier one did, by the worker's word.
  [[nodiscard]] bool reuses_an_output() const;
  [[nodiscard]] std::string log() const { return program_.in_user_terms(child_->log()); }

 private:
  template <class Reply>
  std::optional<Failure> ask(protocol::Body request, double timeout_s, Reply& reply,
                             const std::vector<int>& descriptors = {});
  void send(protocol::Body request, const std::vector<int>& descriptors = {});
  std::variant<protocol::Body, Failure> await_reply(double timeout_s);
  [[nodiscard]] CompileServer::Opening serve_compiles(bool wanted = true);
  Failure end_with(Failure failure);
  Failure death();
  std::optional<Failure> receive_start();
  [[nodiscard]] Failure over_a_limit() const;
  [[nodiscard]] bool outgrew_memory() const;
  [[nodiscard]] double call_timeout_s() const {
    return job_.settings.call_timeout_s.value_or(job_.spec.call_timeout_s);
  }

  const Job& job_;
  const Program& program_;
  std::size_t memory_bytes_;
  Scratch scratch_;
  protocol::Channel channel_{Fd()};
  std::unique_ptr<CompileServer> compile_server_;
  std::unique_ptr<ConfinedChild> child_;
  std::unique_ptr<CpuWatch> cpu_watch_;
  CallTimes last_;
  protocol::Started started_;
  bool has_started_ = false;
  std::optional<Failure> start_failure_;
  std::uint64_t tag_ = 0;
  bool alive_ = true;
  bool first_call_ = true;
};

}  // namespace podium
