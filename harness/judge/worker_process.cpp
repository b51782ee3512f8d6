#include "judge/worker_process.h"

#include <sys/mman.h>

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "process/confine/confine.h"
#include "process/memory.h"

namespace podium {
namespace {

using namespace protocol;

constexpr double kStartTimeoutS = 300;
constexpr double kExitGraceS = 5;
constexpr double kSignalGraceS = 0.2;
constexpr double kPrepareFactor = 4;  // prepare() may tune itself, so it gets several calls' time

Failure claimed(const Failed& failed) {
  switch (failed.cause) {
    case Claim::build:
      return {Verdict::compile_error, failed.text};
    case Claim::machine:
      return {Verdict::unsupported, failed.text};
    case Claim::output:
      return {Verdict::wrong_answer, failed.text};
    case Claim::rule:
      return {Verdict::rule_violation, failed.text};
    case Claim::shape:
      return {Verdict::wrong_answer, failed.text, Cause::output_shape};
    case Claim::dtype:
      return {Verdict::wrong_answer, failed.text, Cause::output_dtype};
    case Claim::package:
      return {Verdict::runtime_error, failed.text, Cause::missing_package};
    case Claim::usual_package:
      return {Verdict::unsupported, failed.text, Cause::missing_package};
    case Claim::gpu_memory:
      return {Verdict::runtime_error, failed.text, Cause::memory_limit};
    default:
      return {Verdict::runtime_error, failed.text};
  }
}

Failure junk() { return {Verdict::rule_violation, "the submission wrote to the worker's channel"}; }

}  // namespace

WorkerProcess::WorkerProcess(const Job& job, const Program& program, const DeviceInfo& device,
                             bool times_a_launch)
    : job_(job),
      program_(program),
      memory_bytes_(job.settings.confinement.memory_bytes != 0
                        ? job.settings.confinement.memory_bytes
                        : default_memory_limit()) {
  const auto& tool = job.settings.tool;
  auto [ours, theirs] = Channel::make_pair();
  Command command = program.worker;
  command.arguments.insert(command.arguments.begin(), tool.begin(), tool.end());
  command.descriptors[kChannelFd] = theirs.fd();
  // A tool shows source lines, which an object from elsewhere would not lead it to.
  if (program.compiles_as_it_runs && tool.empty())
    compile_server_ = std::make_unique<CompileServer>(program, job.settings.confinement, command);
  child_ =
      std::make_unique<ConfinedChild>(command, Sandbox{.scratch = scratch_.path(),
                                                       .confinement = job.settings.confinement,
                                                       .own = program.own,
                                                       .own_cache = program.cache_folder,
                                                       .programs = program.programs,
                                                       .also_writable = job.settings.also_writable,
                                                       .limits_only = !tool.empty()});
  cpu_watch_ = std::make_unique<CpuWatch>(child_->pid(), device.kind == DeviceKind::cpu);
  channel_ = std::move(ours);
  if (device.kind == DeviceKind::cuda) started_.timer = job.settings.timer;
  send(Start{device.kind, device.index, job.settings.timer, !tool.empty(), times_a_launch});
}

void WorkerProcess::send(Body request, const std::vector<int>& descriptors) {
  tag_ = random_bits();
  std::ignore =
      channel_.send({tag_, std::move(request)}, descriptors);  // a dead worker shows in the reply
}

CompileServer::Opening WorkerProcess::serve_compiles(bool wanted) {
  return wanted && compile_server_ ? compile_server_->open() : nullptr;
}

bool WorkerProcess::reuses_an_output() const {
  std::error_code ignored;
  return fs::is_regular_file(fs::symlink_status(scratch_.path() / "podium-one-buffer", ignored));
}

Failure WorkerProcess::end_with(Failure failure) {
  child_->finish();
  alive_ = false;
  failure.message = printable(program_.in_user_terms(failure.message));
  return failure;
}

Failure WorkerProcess::death() {
  const ExitStatus status = child_->finish();
  const std::string what = "the process " + status.describe();
  if (std::ranges::count(confine::kOutsideSignals, status.signal) > 0)
    return {Verdict::harness_error, what + " from outside; run it again", Cause::killed};
  return {Verdict::runtime_error,
          what + " before it had finished" +
              (status.signal == SIGSYS ? ", as one is that signals itself to end" : "")};
}

Failure WorkerProcess::over_a_limit() const {
  const std::string& seen = child_->excess();
  return {Verdict::runtime_error,
          seen.empty() ? "used more host memory than the limit of " + format_bytes(memory_bytes_)
                       : seen,
          Cause::memory_limit};
}

// Waiting looks at the whole group only now and then, and so can miss a peak.
bool WorkerProcess::outgrew_memory() const {
  return peak_resident_bytes(child_->pid()) > memory_bytes_;
}

std::variant<Body, Failure> WorkerProcess::await_reply(double timeout_s) {
  const auto event = child_->wait(timeout_s, channel_.fd());
  if (event == Child::Event::timed_out)
    return Failure{Verdict::timeout, fmt::format("no answer within {} s", timeout_s)};
  if (event == Child::Event::over_a_limit) return over_a_limit();
  if (event == Child::Event::readable) {
    auto received = channel_.receive();
    if (received.message && received.message->tag == tag_) return std::move(received.message->body);
    if (!received.closed) return junk();
    if (child_->wait(kExitGraceS) != Child::Event::exited) return junk();
  }
  return death();
}

template <class Reply>
std::optional<Failure> WorkerProcess::ask(Body request, double timeout_s, Reply& reply,
                                          const std::vector<int>& descriptors) {
  const double own_wait_before_us = own_wait_us();
  const Stopwatch clock;
  send(std::move(request), descriptors);
  if (!child_->thaw()) {
    // Whoever ends a stopped process with SIGTERM has to wake it too.
    const bool ended = child_->wait(kSignalGraceS) == Child::Event::exited;
    const Failure ran{Verdict::rule_violation, "the submission ran between calls"};
    return end_with(ended && death().cause == Cause::killed ? death() : ran);
  }
  auto answer = await_reply(timeout_s);
  if (const auto* failure = std::get_if<Failure>(&answer)) return end_with(*failure);
  const Body& body = std::get<Body>(answer);
  if (const auto* failed = std::get_if<Failed>(&body)) {
    if (!job_.settings.tool.empty()) quit();  // a sanitizer has its say at exit
    return end_with(claimed(*failed));
  }
  if (!std::holds_alternative<Reply>(body)) return end_with(junk());
  reply = std::get<Reply>(body);
  const Stopwatch freezing;
  if (job_.settings.tool.empty() && !child_->freeze())
    return end_with({Verdict::timeout, "the worker could not be paused"});
  last_.judge_us = clock.microseconds();
  last_.delayed_us = freezing.microseconds();
  // Read after every request, so that a call is charged with whatever ran since the one before.
  last_.cpu = cpu_watch_->since_last();
  if (last_.cpu) last_.delayed_us += last_.cpu->waited_us + own_wait_us() - own_wait_before_us;
  return std::nullopt;
}

std::optional<Failure> WorkerProcess::receive_start() {
  const auto answer = await_reply(kStartTimeoutS);
  const auto* body = std::get_if<Body>(&answer);
  if (!body || !std::holds_alternative<Started>(*body)) {
    const auto* failed = body ? std::get_if<Failed>(body) : nullptr;
    const Failure failure =
        end_with(body ? Failure{.message = failed ? failed->text : "a strange reply"}
                      : std::get<Failure>(answer));
    if (failure.cause == Cause::killed || failure.cause == Cause::memory_limit)
      return Failure{Verdict::harness_error, "the worker did not start: " + failure.message,
                     failure.cause};
    throw HarnessError("the worker did not start: {}\n{}", failure.message, trim(log()));
  }
  started_ = std::get<Started>(*body);
  return std::nullopt;
}

std::optional<Failure> WorkerProcess::await_start() {
  if (!std::exchange(has_started_, true)) start_failure_ = receive_start();
  return start_failure_;
}

std::optional<Failure> WorkerProcess::load() {
  if (auto failure = await_start()) return failure;
  const auto opening = serve_compiles();
  Done done;
  return ask(Load{},
             program_.compiles_as_it_runs ? job_.settings.compile_timeout_s
                                          : kPrepareFactor * call_timeout_s(),
             done);
}

std::optional<Failure> WorkerProcess::open(const Arena& arena) {
  first_call_ = true;
  // As a file, since a model with hundreds of weights outgrows a message.
  const Fd layout(::memfd_create("podium-layout", MFD_CLOEXEC));
  if (!layout) throw_system_error("make shared memory");
  write_all(layout.get(), encode_layout(arena.layout()), "the layout");
  const double timeout_s = kPrepareFactor * call_timeout_s();
  const auto opening = serve_compiles();
  Done done;
  return ask(OpenCase{},
             program_.compiles_as_it_runs ? std::max(job_.settings.compile_timeout_s, timeout_s)
                                          : timeout_s,
             done, {layout.get(), arena.descriptor()});
}

std::optional<Failure> WorkerProcess::call(CallTimes& times, Call wish) {
  const bool may_compile = std::exchange(first_call_, false) && program_.compiles_as_it_runs;
  const auto opening = serve_compiles(may_compile);
  auto failure = ask(
      wish,
      may_compile ? std::max(job_.settings.compile_timeout_s, call_timeout_s()) : call_timeout_s(),
      last_.reported);
  if (failure) return failure;
  times = last_;
  if (outgrew_memory()) return end_with(over_a_limit());
  const Timed& reply = times.reported;
  if ((reply.missed && started_.timer != Timer::span) ||
      ((reply.copies_due || !reply.places.empty()) &&
       !(wish.defers_copies && program_.returns_tensors)))
    return end_with(junk());
  return std::nullopt;
}

std::optional<Failure> WorkerProcess::copy_out(CallTimes& times) {
  Done done;
  auto failure = ask(CopyOut{}, call_timeout_s(), done);
  times.judge_us += last_.judge_us;
  times.delayed_us += last_.delayed_us;
  times.reported.host_us += last_.judge_us;
  return failure;
}

std::optional<Failure> WorkerProcess::tidy() {
  Done done;
  return program_.returns_tensors || started_.timer != Timer::steady
             ? ask(Tidy{}, call_timeout_s(), done)
             : std::nullopt;
}

std::optional<Failure> WorkerProcess::timeline(Timeline& timeline) {
  return ask(AskTimeline{}, call_timeout_s(), timeline);
}

std::optional<Failure> WorkerProcess::close() {
  if (child_->is_over_a_limit()) return end_with(over_a_limit());
  Done done;
  return ask(CloseCase{}, kPrepareFactor * call_timeout_s(), done);
}

ExitStatus WorkerProcess::quit() {
  if (std::exchange(alive_, false) && !job_.settings.tool.empty()) {
    send(Quit{});
    child_->wait(kStartTimeoutS);
  }
  return child_->finish();
}

}  // namespace podium
