#include "report/compare_report.h"

#include <fmt/format.h>

#include "core/result_json.h"
#include "report/escape.h"
#include "report/result_text.h"
#include "report/units.h"

namespace podium::report {
namespace {

using stats::Outcome;

Tone tone_of(Outcome outcome) {
  if (outcome == Outcome::same) return Tone::plain;
  if (outcome == Outcome::inconclusive) return Tone::notice;
  return outcome == Outcome::faster ? Tone::good : Tone::bad;
}

std::string interval_text(const RatioOf& r) {
  return fmt::format("{:.3f} to {:.3f}", r.ratio.interval.low, r.ratio.interval.high);
}

Table table_of(const Comparison& comparison) {
  Table table({"case", ">base", ">new", ">ratio", ">interval", "outcome"});
  auto rows = comparison.cases;
  if (comparison.overall) rows.push_back(*comparison.overall);
  for (const RatioOf& r : rows) {
    table.add({r.name,
               format_time(r.base_us),
               format_time(r.new_us),
               fmt::format("{:.3f}", r.ratio.value),
               {interval_text(r), Tone::faint},
               {name_of(r.outcome), tone_of(r.outcome)}});
  }
  return table;
}

std::string headline(const Comparison& comparison) {
  return comparison.candidate.verdict == Verdict::pass ? name_of(comparison.outcome())
                                                       : name_of(comparison.candidate.verdict);
}

std::string explanation(const Comparison& c) {
  if (c.candidate.verdict != Verdict::pass) return "the new submission: " + c.candidate.message;
  if (!c.overall)
    return fmt::format("the new submission passes, but the base gives {}: {}",
                       name_of(c.base.verdict), c.base.message);
  return fmt::format(
      "the new one takes {:.3f} of the base's time ({}), against a threshold of {:g}%{}",
      c.overall->ratio.value, interval_text(*c.overall), 100 * c.threshold,
      c.rounds > 0 ? fmt::format(", after {} rounds", c.rounds) : "");
}

std::string subject(const Comparison& c) {
  return fmt::format("{} against {} · {} · {} timer", c.candidate.file, c.base.file,
                     c.candidate.device.name, name_of(c.candidate.timer));
}

Json ratio_json(const RatioOf& r) {
  return {{"name", r.name},         {"outcome", name_of(r.outcome)},
          {"ratio", r.ratio.value}, {"interval", json_of(r.ratio.interval)},
          {"base_us", r.base_us},   {"new_us", r.new_us}};
}

}  // namespace

std::string comparison_text(const Comparison& comparison, const Style& style) {
  const Table table = table_of(comparison);
  const Tone tone =
      comparison.candidate.verdict == Verdict::pass ? tone_of(comparison.outcome()) : Tone::bad;
  return fmt::format("{} {}\n\n{}{}{}  {}\n",
                     style(Tone::strong, one_line(comparison.candidate.problem)),
                     one_line(subject(comparison)), table.empty() ? "" : table.text(style) + "\n",
                     warnings_text(comparison.candidate, style),
                     style(tone, shouted(headline(comparison))), one_line(explanation(comparison)));
}

std::string comparison_markdown(const Comparison& comparison) {
  const Table table = table_of(comparison);
  std::string text = fmt::format(
      "### {}: {}\n\nComparing {}: {}.\n", escape_markdown(comparison.candidate.problem),
      escape_markdown(headline(comparison)), escape_markdown(subject(comparison)),
      escape_markdown(explanation(comparison)));
  if (!table.empty()) text += "\n" + table.markdown();
  for (const auto& warning : comparison.candidate.warnings)
    text += "\nWarning: " + escape_markdown(warning) + ".\n";
  return text;
}

// A case fails only where the whole comparison does, so that the file agrees with the exit status.
std::string comparison_junit(const Comparison& comparison) {
  const int status = comparison.exit_status();
  const std::string suite = escape_xml("podium." + comparison.candidate.problem);
  std::string cases;
  int failures = 0;
  const auto add = [&](const std::string& name, const char* element, const std::string& message) {
    const std::string text = escape_xml(one_line(message));
    failures += element && element[0] == 'f' ? 1 : 0;
    cases += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\">{}<system-out>{}</system-out></testcase>\n",
        suite, escape_xml(name), element ? fmt::format("<{} message=\"{}\"/>", element, text) : "",
        text);
  };
  for (const RatioOf& r : comparison.cases) {
    add(r.name,
        status == exit_status::kFailed && r.outcome == Outcome::slower ? "failure" : nullptr,
        fmt::format("{}: ratio {:.3f} ({})", name_of(r.outcome), r.ratio.value, interval_text(r)));
  }
  const bool is_error = status != exit_status::kPassed && status != exit_status::kFailed;
  const char* element = is_error ? "error" : "failure";
  add("overall", status == exit_status::kPassed ? nullptr : element,
      headline(comparison) + ": " + explanation(comparison));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"{}\" "
      "tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
      suite, comparison.cases.size() + 1, failures, is_error ? 1 : 0, cases);
}

Json comparison_json(const Comparison& comparison) {
  Json json{{"schema", 1},
            {"problem", comparison.candidate.problem},
            {"verdict", name_of(comparison.candidate.verdict)},
            {"message", explanation(comparison)},
            {"outcome", name_of(comparison.outcome())},
            {"ratio", nullptr},
            {"interval", nullptr},
            {"threshold_percent", 100 * comparison.threshold},
            {"rounds", comparison.rounds},
            {"cases", Json::array()},
            {"base", json_of(comparison.base)},
            {"new", json_of(comparison.candidate)}};
  if (comparison.overall) {
    json.update(ratio_json(*comparison.overall));
    json.erase("name");
  }
  for (const RatioOf& r : comparison.cases) json["cases"].push_back(ratio_json(r));
  return json;
}

}  // namespace podium::report
