// The worker's loop, the same for native and Python submissions.
#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/error.h"
#include "core/files.h"
#include "core/limits.h"
#include "protocol/channel.h"
#include "worker/clock.h"
#include "worker/entry.h"
#include "worker/outputs.h"

namespace podium::worker {
namespace {

using namespace protocol;

class Server {
 public:
  explicit Server(Entry& entry) : entry_(entry) {}

  Body answer(const Body& request, std::vector<Fd>& descriptors) {
    if (const auto* settings = std::get_if<Start>(&request)) return start(*settings);
    if (const auto* wish = std::get_if<Call>(&request)) return call(*wish);
    if (std::holds_alternative<AskTimeline>(request)) return clock_->timeline();
    if (std::holds_alternative<Load>(request)) entry_.load(*device_, clock_->stream());
    if (std::holds_alternative<OpenCase>(request)) open(descriptors.at(0), descriptors.at(1));
    if (std::holds_alternative<CopyOut>(request)) outputs_->copy();
    if (std::holds_alternative<Tidy>(request)) tidy();
    if (std::holds_alternative<CloseCase>(request)) close();
    return Done{};
  }

 private:
  Started start(const Start& settings) {
    under_tool_ = settings.under_tool;
    if (settings.device == DeviceKind::cpu) {
      device_ = open_device(describe_cpu());
      clock_ = make_steady_clock();
      return {Timer::steady};
    }
    const auto gpus = list_gpus();
    if (gpus.empty()) throw HarnessError("the worker finds no GPU: {}", why_no_gpu());
    device_ = open_device(gpus.at(settings.device_index));
    Started started{Timer::events};
    try {
      if (under_tool_) {
        clock_ = make_tool_clock();
      } else if (settings.timer == Timer::span) {
        clock_ = make_span_clock();
        if (settings.times_a_launch) started.launch_us = clock_->time_a_launch();
        started.timer = Timer::span;
      }
    } catch (const HarnessError& refusal) {
      started.note = refusal.what();
      clock_.reset();
    }
    if (!clock_) clock_ = make_event_clock();
    return started;
  }

  void open(const Fd& layout, Fd& memory) {
    bound_ = {read_file(fmt::format("/proc/self/fd/{}", layout.get()), limits::kRecordBytes)};
    bound_.layout = decode_layout(bound_.text);
    shared_ = device_->map_shared(memory, bound_.layout.memory_bytes);
    memory.reset();  // or the judge would count it as a file of the entry's
    for (const Tensor& tensor : bound_.layout.tensors) {
      // A sanitizer sees a step past a tensor only if the allocation ends there too.
      if (under_tool_) exact_copies_.push_back(device_->allocate(tensor.reserved_bytes()));
      bound_.pointers.push_back(under_tool_ ? exact_copies_.back().get()
                                            : shared_.get() + tensor.offset);
    }
    outputs_ = std::make_unique<Outputs>(*device_, bound_);
    entry_.open(bound_);
    clock_->begin_case();
  }

  Timed call(const Call& wish) {
    exchange_exact_copies(false);
    const auto returned = outputs_->fresh_views();
    const auto copy_out = [&] {
      if (!wish.defers_copies) outputs_->copy();
      return outputs_->take_count();
    };
    Timed reply =
        measure(*clock_, [&] { entry_.call(returned); }, copy_out).value_or(Timed{.missed = true});
    exchange_exact_copies(true);
    reply.dtypes = outputs_->dtypes();
    if (wish.defers_copies) {
      reply.places = outputs_->leave_to_judge(shared_.get());
      reply.copies_due = outputs_->copies_due();
    }
    return reply;
  }

  // This can run the submission's finalisers, and nothing that they start may outlast it.
  void tidy() {
    entry_.tidy();
    device_->synchronize();
    clock_->tidy();
  }

  void exchange_exact_copies(bool back) {
    for (std::size_t i = 0; i < exact_copies_.size(); ++i) {
      std::byte* shared = shared_.get() + bound_.layout.tensors[i].offset;
      std::byte* exact = exact_copies_[i].get();
      device_->copy(back ? shared : exact, back ? exact : shared,
                    bound_.layout.tensors[i].reserved_bytes());
      device_->synchronize();
    }
  }

  void close() {
    entry_.close();
    exact_copies_.clear();
    shared_.reset();
    device_->reclaim();
  }

  Entry& entry_;
  bool under_tool_ = false;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Clock> clock_;
  Memory shared_;
  std::vector<Memory> exact_copies_;
  BoundCase bound_;
  std::unique_ptr<Outputs> outputs_;
};

Failed failed(Claim cause, std::string_view text) {
  return {cause, std::string(text.substr(0, kMaxTextBytes))};
}

}  // namespace

void serve(Entry& entry) {
  ::fcntl(kChannelFd, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // so that lines printed before a crash are seen
  const Channel channel{Fd(kChannelFd)};
  Server server(entry);
  for (;;) {
    auto request = channel.receive();
    if (!request.message || std::holds_alternative<Quit>(request.message->body)) break;
    Message reply{request.message->tag};
    try {
      reply.body = server.answer(request.message->body, request.descriptors);
    } catch (const Mishap& mishap) {
      reply.body = failed(mishap.cause, mishap.what());
    } catch (const UnsupportedError& lack) {
      reply.body = failed(Claim::machine, lack.what());
    } catch (const Error& error) {
      reply.body = failed(Claim::error, error.what());
    } catch (const std::exception& error) {
      reply.body = failed(Claim::error, std::string("uncaught exception: ") + error.what());
    } catch (...) {
      reply.body = failed(Claim::error, "uncaught exception");
    }
    std::fflush(stdout);
    if (!channel.send(reply)) break;
  }
  std::_Exit(0);
}

}  // namespace podium::worker
