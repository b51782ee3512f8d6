#include "judge/problem_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/podium/cpu_formats.h"
#include "catalog/control.h"
#include "core/error.h"
#include "judge/evaluate.h"
#include "judge/trial.h"
#include "spec/cases.h"

namespace podium {
namespace {

// Beyond any gate's allowance, and within every output format that has a sign.
constexpr float kSpoiledValue = -448;

// An element that no gate should take for `right`.
std::string spoiled(std::string right, DType dtype) {
  const auto raw = [](auto number) {
    return std::string(reinterpret_cast<const char*>(&number), sizeof number);
  };
  if (dtype == DType::f64) return raw(double{kSpoiledValue});
  if (dtype == DType::f32) return raw(kSpoiledValue);
  if (dtype == DType::f16) return raw(cpu::Narrow<std::uint16_t, 5, 10>(kSpoiledValue));
  if (dtype == DType::bf16) return raw(cpu::Narrow<std::uint16_t, 8, 7>(kSpoiledValue));
  if (dtype == DType::e4m3) return raw(cpu::Narrow<std::uint8_t, 4, 3>(kSpoiledValue));
  right.back() ^= dtype == DType::boolean ? 0x01 : 0x44;
  return right;
}

// Turns the right answer, in the judge's copy of the outputs, into each fake in turn.
class Forger {
 public:
  Forger(Device& device, const Arena& arena)
      : device_(device), arena_(arena), input_(arena.layout().tensors.front()) {
    std::ranges::copy_if(arena.layout().tensors, std::back_inserter(outputs_),
                         [](const Tensor& t) { return t.is_output() && t.elements() > 0; });
  }

  void remember_answer() {
    for (const Tensor& tensor : outputs_) {
      previous_.push_back(device_.allocate(tensor.bytes()));
      device_.copy(previous_.back().get(), arena_.own(tensor), tensor.bytes());
    }
  }

  void forge(Fake fake) const {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const Tensor& tensor = outputs_[i];
      std::byte* data = arena_.own(tensor);
      const std::int64_t slices = tensor.shape.empty() ? 1 : tensor.shape[0];
      const std::size_t slice = tensor.bytes() / slices;
      const std::size_t middle = slices / 2 * slice;
      if (fake == Fake::zeros || fake == Fake::input_copy) device_.fill(data, 0, tensor.bytes());
      if (fake == Fake::constant)
        device_.fill(data, 0x3C, tensor.bytes());  // finite and positive in each format
      if (fake == Fake::previous_answer) device_.copy(data, previous_[i].get(), tensor.bytes());
      if (fake == Fake::one_matrix) device_.copy(data + middle, previous_[i].get() + middle, slice);
    }
    if (outputs_.empty()) return;
    const Tensor& first = outputs_.front();
    if (fake == Fake::input_copy && !input_.is_output())
      device_.copy(arena_.own(first), arena_.own(input_), std::min(first.bytes(), input_.bytes()));
    if (fake == Fake::one_element) {
      std::string value(size_of(first.dtype), '\0');
      std::byte* element = arena_.own(first) + 2 * first.elements() / 3 * value.size();
      device_.copy(value.data(), element, value.size());
      device_.copy(element, spoiled(value, first.dtype).data(), value.size());
    }
  }

 private:
  Device& device_;
  const Arena& arena_;
  const Tensor& input_;
  std::vector<Tensor> outputs_;
  std::vector<Memory> previous_;
};

// What is wrong with a Python reference on the last draw, if anything.
std::optional<std::string> flaw_of_reference(const Arena& arena, bool baseline_passed) {
  const Control* control = control_of(arena.problem());
  if (!control) return std::nullopt;
  if (control->is_random())
    return "the reference is random: its answer to one input changes with the seed, as under "
           "dropout";
  if (baseline_passed || arena.problem().is_legal(arena.instance())) return std::nullopt;
  return "the reference fails its own check, so it is random, its answer is not finite, or its "
         "gate is too tight";
}

void check_case(Bench& bench, const Job& job, WorkerProcess& worker, const Case& c,
                ProblemCheck& check) {
  ProblemCheckRow& row = check.rows.emplace_back(ProblemCheckRow{case_name(job.spec, c)});
  Arena arena(bench.device(), bench.problem(job), job.spec, c);
  Forger forger(bench.device(), arena);
  auto failure = worker.open(arena);
  bool checker_refused = false;
  for (std::size_t call = 0; call < 2 && !failure; ++call) {
    const Trial trial = run_trial(job, arena, worker, c, job.settings.seed, call);
    failure = trial.failure;
    checker_refused = !trial.check.gate.passed();
    row.baseline_gate_used = std::max(row.baseline_gate_used, trial.check.gate.used);
    if (trial.check.strict)
      row.baseline_strict_gate_used =
          std::max(row.baseline_strict_gate_used.value_or(0), trial.check.strict->used);
    if (call == 0) forger.remember_answer();
  }
  const auto flaw = !failure || checker_refused ? flaw_of_reference(arena, !failure) : std::nullopt;
  if (failure) {
    check.result.fail({failure->verdict,
                       flaw ? fmt::format("{} ({})", *flaw, failure->message)
                            : "the baseline fails: " + failure->message,
                       failure->cause});
  } else if (flaw) {
    check.result.warnings.push_back(
        fmt::format("case {}: {}, though the checker accepted it", row.case_name, *flaw));
  }
  for (std::size_t i = 0; i < names_of(Fake{}).size() && !failure; ++i) {
    arena.take_outputs();  // the right answer is still in the shared block
    forger.forge(static_cast<Fake>(i));
    const Finding finding = arena.problem().check(arena.instance()).gate;
    row.fake_gate_used.push_back(finding.used);
    if (!finding.passed()) continue;
    const auto fake = static_cast<Fake>(i);
    const std::string text =
        fmt::format("case {}: the checker accepts the fake '{}'", row.case_name, name_of(fake));
    if (arena.layout().allows_misses && fake >= Fake::one_matrix) {
      check.result.warnings.push_back(text +
                                      ", since its format lets a share of the elements be wrong");
    } else {
      check.result.fail({Verdict::wrong_answer, text});
    }
  }
  if (const auto late = worker.alive() ? worker.close() : std::nullopt) check.result.fail(*late);
}

}  // namespace

ProblemCheck check_problem(Bench& bench, const Job& baseline, const Progress& progress) {
  const Stopwatch clock;
  progress("building the baseline", 0, 0);
  const Program program = build_for(baseline, bench.info());
  ProblemCheck check{.result = start_result(baseline, bench.info(), program)};
  if (program.failure) return check;
  const auto fault = guarded([&] {
    if (baseline.plan.ranked.empty()) throw HarnessError("there is no case to check");
    const FileLock reservation = bench.reserve(progress);
    WorkerProcess worker(baseline, program, bench.info());
    require_room(bench.device(), baseline.spec, baseline.plan.ranked);
    // The baseline imports the problem too, and only the reference process names its faults.
    std::ignore = bench.problem(baseline).layout(baseline.spec, baseline.plan.ranked.front());
    if (!load_into(check.result, worker)) return;
    for (const Case& c : baseline.plan.ranked) {
      progress("checking " + case_name(baseline.spec, c), check.rows.size(),
               baseline.plan.ranked.size());
      if (worker.alive()) check_case(bench, baseline, worker, c, check);
    }
  });
  if (fault) check.result.fail(*fault);
  check.result.duration_s = clock.seconds();
  return check;
}

}  // namespace podium
