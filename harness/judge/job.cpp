#include "judge/job.h"

#include <algorithm>

#include "build_config.h"
#include "catalog/entries.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/text.h"
#include "spec/outside_cases.h"
#include "submission/targets.h"

namespace podium {
namespace {

void add_once(std::vector<Case>& cases, const Case& c) {
  if (std::ranges::find(cases, c) == cases.end()) cases.push_back(c);
}

void select(const Spec& spec, const Plan& all, const std::string& selector, Plan& chosen) {
  const CaseFields fields = parse_case_fields(selector);
  const bool complete = gives_every_key(spec, fields);
  const auto add_own = [&] {
    add_once(all.mode == Mode::test ? chosen.tests : chosen.ranked, make_case(spec, fields));
  };
  // An outside form's listed case may hold more than its keys say, so those come first.
  if (complete && !is_outside(spec.form)) return add_own();
  bool found = false;
  for (const auto list : {&Plan::tests, &Plan::ranked}) {
    for (const Case& c : all.*list) {
      if (!case_matches(spec, c, fields)) continue;
      add_once(chosen.*list, c);
      found = true;
    }
  }
  if (found) return;
  if (complete) return add_own();
  throw InputError("no case of the {} suite has it; give every axis ({}) for a case of your own",
                   all.suite, join(is_outside(spec.form) ? needed_keys(spec) : spec.axis_names()));
}

}  // namespace

Plan make_plan(const Spec& spec, DeviceKind device, Mode mode, const std::string& suite,
               const std::vector<std::string>& selectors) {
  Plan plan{.device = device, .mode = mode, .suite = lower(suite)};
  if (suite.empty()) {
    plan.suite = device == DeviceKind::cpu && spec.suites.contains("small") ? "small" : "full";
    if (spec.suites.size() == 1) plan.suite = spec.suites.begin()->first;
  }
  if (mode != Mode::benchmark) plan.tests = spec.suite(plan.suite).tests;
  if (mode != Mode::test) plan.ranked = spec.suite(plan.suite).ranked;
  if (selectors.empty()) {
    if (spec.ranking == Ranking::last && mode == Mode::leaderboard)
      plan.ranked = {plan.ranked.back()};
    return plan;
  }

  Plan chosen{.device = device, .mode = mode, .suite = kCustomSuite};
  for (const auto& selector : selectors) {
    try {
      select(spec, plan, selector, chosen);
    } catch (const InputError& error) {
      throw InputError("--case {}: {}", one_line(selector, 80), error.what());
    }
  }
  return chosen;
}

std::optional<Failure> guarded(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const InputError&) {
    throw;
  } catch (const UnsupportedError& error) {
    return Failure{Verdict::unsupported, error.what()};
  } catch (const std::exception& error) {
    return Failure{Verdict::harness_error, error.what()};
  }
}

Program build_for(const Job& job, const DeviceInfo& device) {
  Program program;
  const TargetChoice target = choose_target(job.submission, device);
  program.failure = target.failure;
  if (program.failure) return program;
  const auto fault = guarded([&] {
    program = build_to_run(job.submission, job.spec,
                           {target.architecture, job.settings.python,
                            job.settings.compile_timeout_s, job.settings.confinement});
  });
  if (fault) program.failure = fault;
  return program;
}

Job baseline_job(const Job& job, DeviceKind device) {
  Job baseline{job.spec, baseline_of(job.spec, device), job.plan, job.settings};
  // A baseline includes its reference's header, whatever a custom spec calls the problem.
  if (job.spec.form == Form::built_in) baseline.spec.name = job.spec.reference;
  baseline.settings.call_timeout_s.reset();
  baseline.settings.compile_timeout_s = Settings{}.compile_timeout_s;
  baseline.settings.confinement.memory_bytes = 0;
  baseline.settings.witnessing = Witnessing::off;
  baseline.settings.drop_slower_than.reset();
  return baseline;
}

bool is_called(const DeviceInfo& device, const std::string& name) {
  const auto own = split(lower(device.name) + " " + name_of(device.kind), " _-");
  return std::ranges::all_of(split(lower(name), " _-"),
                             [&](const auto& word) { return std::ranges::count(own, word) > 0; });
}

Result start_result(const Job& job, const DeviceInfo& device, const Program& program) {
  Result result{.problem = job.spec.name,
                .file = job.submission.path,
                .language = name_of(job.submission.language),
                .mode = job.plan.mode,
                .suite = job.plan.suite,
                .seed = job.settings.seed,
                .seed_given = job.settings.seed_given,
                .timer = device.kind == DeviceKind::cuda ? job.settings.timer : Timer::steady,
                .strict = job.settings.strict,
                .device = device,
                .ranking = job.spec.ranking,
                .source_hash = job.submission.hash,
                .spec_hash = job.spec.hash,
                .spec_version = job.spec.version,
                .time = utc_now(),
                .versions = program.versions,
                .libraries = program.libraries,
                .warnings = job.spec.notes};
  result.versions["podium"] = build_config::kVersion;
  const auto& named = job.submission.directives.gpus;
  const auto is_this_card = [&](const std::string& gpu) { return is_called(device, gpu); };
  if (!named.empty() && std::ranges::none_of(named, is_this_card)) {
    result.warnings.push_back(
        fmt::format("the entry names {}, but this result is from, and is filed under, {}",
                    join(named, " or "), device.name));
  }
  if (program.failure) {
    result.fail(*program.failure);
    result.log = program.log;
  }
  return result;
}

}  // namespace podium
