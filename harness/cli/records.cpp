// board, history, entry, export and import: reading and moving the store.
#include <algorithm>
#include <fstream>
#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/setup.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/result_json.h"
#include "report/board_page.h"
#include "report/board_text.h"
#include "report/result_text.h"
#include "spec/catalog.h"
#include "submission/archive.h"
#include "submission/pack.h"

namespace podium::cli {
namespace {

constexpr int kExportVersion = 1;

// A problem that only a custom spec named is known by its runs.
std::vector<RunSummary> runs_of(Store& store, const std::string& problem) {
  const Spec* spec = Catalog::installed().find(problem);
  auto runs = store.summaries(spec ? spec->name : lower(problem));
  if (runs.empty() && !problem.empty()) std::ignore = Catalog::installed().get(problem);
  return runs;
}

// The runs of the one source that an id, the start of one, or a name picks.
std::vector<RunSummary> runs_called(Store& store, const std::string& wanted) {
  auto runs = store.summaries();
  std::set<std::string> sources;
  for (const RunSummary& run : runs) {
    if (run.name == wanted || (wanted.size() >= 4 && run.source_hash.starts_with(lower(wanted))))
      sources.insert(run.source_hash);
  }
  if (sources.empty())
    throw InputError("no stored submission has the name or id '{}'; see podium history",
                     one_line(wanted, 80));
  if (sources.size() > 1) {
    throw InputError("'{}' fits {} submissions; give an id, such as {}", one_line(wanted, 80),
                     sources.size(), report::short_id(*sources.begin()));
  }
  std::erase_if(runs, [&](const RunSummary& run) { return !sources.contains(run.source_hash); });
  return runs;
}

std::optional<std::string> read_line(std::istream& stream, const std::string& origin) {
  std::string line;
  for (int c = stream.rdbuf()->sbumpc(); c != '\n'; c = stream.rdbuf()->sbumpc()) {
    if (c == EOF) return line.empty() ? std::nullopt : std::optional(line);
    if (line.size() == limits::kRecordBytes)
      throw InputError("{} is longer than the limit of {}", origin,
                       format_bytes(limits::kRecordBytes));
    line += static_cast<char>(c);
  }
  return line;
}

Record record_from(const JsonView& json) {
  const Result result = result_from(json["result"]);
  if (submission_from(json["files"]).hash != result.source_hash)
    json["files"].fail("these are not the files that the result is of");
  return {json["name"].string(), json["audit"].boolean(), json["batch"].string(),
          json["result"].raw(), json["files"].raw()};
}

}  // namespace

int board_command(const Options& options) {
  Store store;
  const auto boards = make_boards(runs_of(store, options.problem));
  print_report(options,
               [&](const auto& style) { return report::boards_text(boards, options.top, style); });
  if (!options.json.empty()) write_json(options, report::boards_json(boards));
  if (!options.html.empty())
    write_output(options.html, report::board_page(boards, store, options.sources));
  return exit_status::kPassed;
}

int history_command(const Options& options) {
  Store store;
  auto runs = runs_of(store, options.problem);
  if (!options.name.empty())
    std::erase_if(runs, [&](const RunSummary& run) { return run.name != options.name; });
  if (!options.json.empty()) write_json(options, report::history_json(runs));
  const std::size_t earlier = runs.size() - std::min(runs.size(), options.top);
  if (earlier > 0)
    print_note(fmt::format("leaving out {}; see --top", count_of(earlier, "earlier run")));
  runs.erase(runs.begin(), runs.begin() + static_cast<std::ptrdiff_t>(earlier));
  print_report(options, [&](const auto& style) { return report::history_text(runs, style); });
  return exit_status::kPassed;
}

int entry_command(const Options& options) {
  Store store;
  const auto runs = runs_called(store, options.name);
  const auto latest =
      std::find_if(runs.rbegin(), runs.rend(), [](const RunSummary& run) { return !run.is_audit; });
  const std::int64_t id = latest == runs.rend() ? runs.back().id : latest->id;
  const Record record = store.record(id);
  const Result result = store.result(id);
  print_log(result.log);
  print_report(options, [&](const auto& style) {
    return report::history_text(runs, style) + "\n" + report::result_text(result, style);
  });
  write_json(options, {{"schema", 1},
                       {"name", runs[0].name},
                       {"runs", report::history_json(runs)["runs"]},
                       {"result", record.result},
                       {"files", record.files}});
  if (!options.output.empty())
    write_output(options.output, pack(submission_from(JsonView(record.files, record.name))));
  return exit_status::kPassed;
}

// The first line counts the records, so that a file cut short at a line's end is noticed.
int export_command(const Options& options) {
  Store store;
  const auto runs = runs_of(store, options.problem);
  std::string text =
      dump_json({{"podium_export", kExportVersion}, {"records", runs.size()}}) + "\n";
  for (const RunSummary& run : runs) {
    const Record record = store.record(run.id);
    text += dump_json({{"name", record.name},
                       {"audit", record.is_audit},
                       {"batch", record.batch},
                       {"result", record.result},
                       {"files", record.files}}) +
            "\n";
  }
  write_output(options.output, text);
  print_note("exported " + count_of(runs.size(), "record"));
  return exit_status::kPassed;
}

int import_command(const Options& options) {
  std::ifstream stream(options.file, std::ios::binary);
  if (!stream || fs::is_directory(options.file))
    throw InputError("cannot read {}: {}", options.file, std::strerror(stream ? EISDIR : errno));
  std::size_t number = 0;
  std::string origin;
  const auto next_json = [&]() -> std::optional<Json> {
    for (;;) {
      origin = fmt::format("{}:{}", options.file, ++number);
      const auto line = read_line(stream, origin);
      if (!line) return std::nullopt;
      if (number == 1 && line->find('\0') != std::string::npos)
        throw InputError("{} is UTF-16 or binary; save it as UTF-8", options.file);
      if (!trim(*line).empty()) return parse_json(*line, origin);
    }
  };
  const Json first = next_json().value_or(Json::object());
  const JsonView header(first, origin);
  if (!header.find("podium_export")) header.fail("this is not a file from podium export");
  if (header["podium_export"].integer(1, 1'000'000) > kExportVersion)
    header.fail("this export is from a newer Podium; upgrade to read it");
  const std::int64_t expected = header["records"].integer(0, limits::kMaxSeed);

  std::int64_t found = 0;
  const std::size_t added = Store().add_all([&]() -> std::optional<Record> {
    const auto json = next_json();
    if (!json && found != expected)
      throw InputError("{} has {} of its {} records; nothing was imported", options.file, found,
                       expected);
    if (!json) return std::nullopt;
    ++found;
    return record_from(JsonView(*json, origin));
  });
  print_note(
      fmt::format("imported {}; {} were already here", count_of(added, "record"), found - added));
  write_json(options, {{"schema", 1}, {"records", found}, {"added", added}});
  return exit_status::kPassed;
}

}  // namespace podium::cli
