#include "judge/audit.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "catalog/control.h"
#include "core/error.h"
#include "core/text.h"
#include "judge/audit_grid.h"
#include "judge/evaluate.h"
#include "judge/trial.h"
#include "spec/cases.h"

namespace podium {
namespace {

// A program that is called on one arena after another, and restarted whenever it dies.
class Runner {
 public:
  Runner(const Job& job, const Program& program, const DeviceInfo& device)
      : job_(job), program_(program), device_(device) {}

  WorkerProcess& start() {
    opened_ = false;
    worker_ = std::make_unique<WorkerProcess>(job_, program_, device_);
    return *worker_;
  }

  std::optional<Failure> attempt(Arena& arena, const Probe& probe) {
    was_called_ = false;
    if (!is_alive()) {
      if (auto failure = start().load()) return failure;
    }
    if (!std::exchange(opened_, true)) {
      if (auto failure = worker_->open(arena))
        return in_case(job_.spec, probe.input, "prepare", *failure);
    }
    was_called_ = true;
    return run_trial(job_, arena, *worker_, probe.input, probe.seed, 0).failure;
  }

  [[nodiscard]] bool is_alive() const { return worker_ && worker_->alive(); }
  // Whether the last attempt got as far as drawing its input.
  [[nodiscard]] bool was_called() const { return was_called_; }
  [[nodiscard]] std::string log() const { return worker_->log(); }

  void leave_arena() {
    if (std::exchange(opened_, false) && is_alive()) worker_->close();
  }

 private:
  const Job& job_;
  const Program& program_;
  const DeviceInfo& device_;
  std::unique_ptr<WorkerProcess> worker_;
  bool opened_ = false;
  bool was_called_ = false;
};

class Auditor {
 public:
  Auditor(Bench& bench, const Job& job, const Program& program, const Progress& progress,
          Audit& audit)
      : bench_(bench),
        job_(job),
        compiles_as_it_runs_(program.compiles_as_it_runs),
        progress_(progress),
        problem_(bench.problem(job)),
        control_(control_of(problem_)),
        audit_(audit),
        shapes_(audit_grid(job.spec, job.plan.ranked, job.plan.tests, job.settings.seed)),
        next_(shapes_.size()),
        probe_s_(shapes_.size()),
        submission_(job, program, bench.info()),
        baseline_job_(baseline_job(job, bench.info().kind)),
        baseline_(baseline_job_, baseline_program_, bench.info()) {
    audit.columns = audit_columns(job.spec);
    for (const AuditShape& shape : shapes_) {
      AuditRow& row =
          audit.rows.emplace_back(AuditRow{case_name(job.spec, shape.probes[0].input), shape.ranked,
                                           std::vector<AuditCell>(audit.columns.size())});
      for (const Probe& probe : shape.probes) ++row.cells[probe.column].planned;
    }
  }

  // First every column at every shape; then the time left is shared evenly among the shapes.
  void run(double budget_s) {
    WorkerProcess& worker = submission_.start();
    // A problem that cannot run here says so before an entry that imports it is blamed for that.
    if (control_ && !shapes_.empty())
      std::ignore = problem_.layout(job_.spec, shapes_[0].probes[0].input);
    if (!load_into(audit_.result, worker)) return;
    clock_ = {};
    // Where an executor audits, as in a contest's finals, dawdling must not spare an entry a shape.
    const bool owes_every_shape = job_.settings.audit_budget_s.has_value();
    for (std::size_t i = 0; i < shapes_.size(); ++i)
      visit(i, Reach::each_column, shapes_[i].ranked || owes_every_shape ? HUGE_VAL : budget_s);
    for (bool moved = true; moved;) {
      const std::size_t before = audit_.total().tried();
      std::vector<std::size_t> unfinished;
      for (std::size_t i = 0; i < shapes_.size(); ++i) {
        if (next_[i] < shapes_[i].probes.size()) unfinished.push_back(i);
      }
      std::ranges::sort(unfinished, {}, [&](std::size_t i) { return probe_s_[i]; });
      for (std::size_t left = unfinished.size(); const std::size_t i : unfinished) {
        visit(i, Reach::all, spent_s() + (budget_s - spent_s()) / static_cast<double>(left--));
      }
      moved = audit_.total().tried() > before;
    }
    drop_untried_variations();
    if (const auto [reached, cells] = audit_.ranked_coverage(); reached < cells)
      throw UnsupportedError(
          "only {} of the {} cells at ranked shapes could be tried here; choose shapes with "
          "--case, or --suite small",
          reached, cells);
    if (audit_.total().passed == 0)
      throw UnsupportedError("every input was excluded, so nothing was checked");
    if (const std::size_t doubtful = audit_.total().doubtful; doubtful > 0) {
      audit_.result.warnings.push_back(fmt::format(
          "it fails {} that the reference takes, but that the problem may not allow; see whether "
          "its description does",
          count_of(doubtful, "input")));
    }
  }

 private:
  enum class Reach : std::uint8_t { each_column, all };

  [[nodiscard]] double spent_s() const { return clock_.seconds() - compiling_s_; }

  void visit(std::size_t index, Reach reach, double until_s) {
    const AuditShape& shape = shapes_[index];
    AuditRow& row = audit_.rows[index];
    std::size_t& next = next_[index];
    const auto goes_on = [&] {
      if (stopped_ || next == shape.probes.size() || spent_s() + probe_s_[index] >= until_s)
        return false;
      const auto is_untried = [](const AuditCell& cell) {
        return cell.planned > 0 && cell.tried() == 0;
      };
      return reach == Reach::all || std::ranges::any_of(row.cells, is_untried);
    };
    if (!goes_on()) return;
    if (Arena::bytes_needed(job_.spec, shape.probes[0].input) > bench_.device().reclaim()) {
      audit_.result.warnings.push_back(row.shape +
                                       " does not fit in this device's memory, and was left out");
      next = shape.probes.size();
      return;
    }
    std::unique_ptr<Arena> arena;
    for (; goes_on(); ++next) {
      if (row.cells[shape.probes[next].column].closed) continue;
      if (!arena) arena = open(index);
      if (!arena) return;
      if (next == 0) drop_what_cannot_vary(index);
      const double start_s = spent_s();
      const bool arena_serves_on = try_probe(*arena, shape, shape.probes[next], row);
      const double took_s = spent_s() - start_s;
      if (compiles_as_it_runs_ && next == 0) compiling_s_ += took_s;
      // The quickest is the estimate: the others include compiling, or the control.
      probe_s_[index] = next == 0 ? 0 : std::min(next == 1 ? HUGE_VAL : probe_s_[index], took_s);
      if (!arena_serves_on) leave(arena);
    }
    leave(arena);
  }

  // Null for a shape of the audit's own that the problem's code does not take.
  std::unique_ptr<Arena> open(std::size_t index) {
    const AuditShape& shape = shapes_[index];
    try {
      return std::make_unique<Arena>(bench_.device(), problem_, job_.spec, shape.probes[0].input);
    } catch (const Error&) {
      if (!control_ || shape.listed) throw;
    }
    for (std::size_t& next = next_[index]; next < shape.probes.size(); ++next)
      ++audit_.rows[index].cells[shape.probes[next].column].excluded;
    return nullptr;
  }

  void leave(std::unique_ptr<Arena>& arena) {
    submission_.leave_arena();
    baseline_.leave_arena();
    arena.reset();
  }

  void drop_what_cannot_vary(std::size_t index) {
    std::map<std::string, bool> can_vary;  // by family
    std::erase_if(shapes_[index].probes, [&](const Probe& probe) {
      if (!probe.is_varied()) return false;
      const auto [known, is_new] = can_vary.try_emplace(probe.input.family);
      if (is_new) known->second = control_->can_vary(probe.input);
      if (!known->second) --audit_.rows[index].cells[probe.column].planned;
      return !known->second;
    });
  }

  void drop_untried_variations() {
    const std::size_t families = job_.spec.families.size();
    const auto tried_one = [&](const AuditRow& row) {
      return std::ranges::any_of(std::span(row.cells).subspan(families), &AuditCell::tried);
    };
    if (!control_ || stopped_ || audit_.total().tried() == 0 ||
        std::ranges::any_of(audit_.rows, tried_one))
      return;
    audit_.columns.resize(families);
    for (AuditRow& row : audit_.rows) row.cells.resize(families);
    audit_.result.warnings.emplace_back(
        "signs and scales were not varied, since no input is a plain random draw of floats");
  }

  // False where the case must be opened anew before the next probe.
  bool try_probe(Arena& arena, const AuditShape& shape, const Probe& probe, AuditRow& row) {
    AuditCell& cell = row.cells[probe.column];
    progress_("auditing " + row.shape, audit_.total().tried(), audit_.total().planned);
    std::optional<Failure> failure;
    Standing standing = Standing::legal;
    try {
      failure = submission_.attempt(arena, probe);
      if (failure && !blames_machine(failure->verdict))
        standing = standing_of(arena, shape, probe, *failure);
    } catch (const Error&) {
      // The problem's own code may raise or hang on an input that it was not written for.
      if (!control_ || control_->is_running() || (shape.listed && !probe.is_varied())) throw;
      ++cell.excluded;
      cell.closed = true;
      return false;
    }
    if (!failure) {
      ++cell.passed;
    } else if (blames_machine(failure->verdict)) {
      audit_.result.fail(*failure);
      stopped_ = true;
    } else {
      count_failure(cell, {case_name(job_.spec, probe.input), probe.seed, *failure}, standing);
    }
    // A new worker makes a new model, and the reference's must be in step with it.
    return submission_.is_alive() || job_.spec.form != Form::kernelbench;
  }

  void count_failure(AuditCell& cell, const AuditFailure& found, Standing standing) {
    cell.closed =
        found.failure.verdict != Verdict::wrong_answer && (control_ || standing == Standing::legal);
    if (standing == Standing::excluded) {
      ++cell.excluded;
    } else if (standing == Standing::unstated) {
      if (cell.doubtful++ == 0) cell.first_doubt = found;
    } else {
      if (cell.failed++ == 0) cell.first_failure = found;
      if (audit_.result.verdict == Verdict::pass) audit_.result.log = submission_.log();
      audit_.result.fail(found.failure);
    }
  }

  Standing standing_of(Arena& arena, const AuditShape& shape, const Probe& probe,
                       const Failure& failure) {
    if (control_ && !submission_.was_called()) arena.draw(probe.input, probe.seed);
    Standing standing = Standing::legal;
    if (control_ && (!shape.listed || probe.is_varied())) {
      standing = control_->standing(shape.listed);
      if (standing == Standing::excluded || probe.is_varied()) return standing;
    }
    // Without a baseline of its own, a Python problem's is its reference, which is_legal runs.
    if (baseline_job_.submission.is_native() && baseline_fails(arena, probe))
      return Standing::excluded;
    return failure.verdict == Verdict::rule_violation || problem_.is_legal(arena.instance())
               ? standing
               : Standing::excluded;
  }

  bool baseline_fails(Arena& arena, const Probe& probe) {
    if (baseline_program_.worker.arguments.empty()) {
      const Stopwatch building;
      baseline_program_ = build_for(baseline_job_, bench_.info());
      compiling_s_ += building.seconds();
    }
    if (baseline_program_.failure)
      throw HarnessError("the baseline does not build: {}", baseline_program_.failure->message);
    const auto failure = baseline_.attempt(arena, probe);
    // Only a wrong answer shows that the input is too hard. Anything else leaves no control.
    if (failure && failure->verdict != Verdict::wrong_answer)
      throw HarnessError("the baseline cannot serve as the control: {}", failure->message);
    return failure.has_value();
  }

  Bench& bench_;
  const Job& job_;
  bool compiles_as_it_runs_;
  const Progress& progress_;
  const Problem& problem_;
  const Control* control_;
  Audit& audit_;
  std::vector<AuditShape> shapes_;
  std::vector<std::size_t> next_;  // per shape, its next probe
  std::vector<double> probe_s_;    // and what one takes
  Runner submission_;
  Job baseline_job_;
  Program baseline_program_;
  Runner baseline_;
  Stopwatch clock_;
  double compiling_s_ = 0;
  bool stopped_ = false;  // by a fault of the machine
};

}  // namespace

AuditCell Audit::total() const {
  AuditCell sum;
  for (const AuditRow& row : rows) {
    for (const AuditCell& cell : row.cells) {
      sum.planned += cell.planned;
      sum.passed += cell.passed;
      sum.doubtful += cell.doubtful;
      sum.failed += cell.failed;
      sum.excluded += cell.excluded;
    }
  }
  return sum;
}

std::pair<std::size_t, std::size_t> Audit::ranked_coverage() const {
  std::pair<std::size_t, std::size_t> counts;
  for (const AuditRow& row : rows) {
    if (!row.ranked) continue;
    counts.first += std::ranges::count_if(row.cells, &AuditCell::tried);
    counts.second += std::ranges::count_if(row.cells, &AuditCell::planned);
  }
  return counts;
}

Audit audit(Bench& bench, const Job& job, const Program& program, double budget_s,
            const Progress& progress) {
  const Stopwatch clock;
  Audit audit{.result = start_result(job, bench.info(), program)};
  if (program.failure) return audit;
  const auto fault = guarded([&] {
    const FileLock reservation = bench.reserve(progress);
    Auditor(bench, job, program, progress, audit).run(budget_s);
  });
  if (fault) audit.result.fail(*fault);
  audit.result.duration_s = clock.seconds();
  return audit;
}

}  // namespace podium
