// The file keeps SQLite's default rollback journal, which, unlike WAL, is safe in a home folder on
// NFS.
#include "store/store.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/hash.h"
#include "core/paths.h"
#include "core/result_json.h"
#include "spec/cases.h"

namespace podium {
namespace {

// The large JSON lies apart from the runs, so that a board reads little.
constexpr const char* kSchema = R"(
CREATE TABLE sources (hash TEXT PRIMARY KEY, files TEXT NOT NULL);
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, batch TEXT NOT NULL,
  name TEXT NOT NULL, is_audit INTEGER NOT NULL,
  problem TEXT NOT NULL, device TEXT NOT NULL, timer TEXT NOT NULL, suite TEXT NOT NULL,
  spec_version INTEGER NOT NULL, spec_hash TEXT NOT NULL,
  source_hash TEXT NOT NULL REFERENCES sources, time TEXT NOT NULL, mode TEXT NOT NULL,
  verdict TEXT NOT NULL, message TEXT NOT NULL, disqualifies INTEGER NOT NULL,
  score_us REAL, uncertainty REAL NOT NULL, baseline_score_us REAL, passes_strict REAL,
  coverage REAL, libraries TEXT NOT NULL, seed_given INTEGER NOT NULL);
CREATE TABLE results (id INTEGER PRIMARY KEY REFERENCES runs, json TEXT NOT NULL);
CREATE INDEX runs_by_source ON runs (source_hash);
)";

constexpr std::size_t kSummaryMessageCharacters = 300;

fs::path with_folder(const fs::path& path) {
  make_directories(path.parent_path());
  return path;
}

// In the words of the judge, C++, Python and PyTorch.
bool ran_out_of_host_memory(const Result& result) {
  return std::ranges::any_of(
      std::array{"more host memory", "bad_alloc", "MemoryError", "can't allocate memory"},
      [&](const char* words) { return result.message.find(words) != std::string::npos; });
}

// A tight deadline, a tight memory limit or --strict can fail a source that is right by the board's
// rules. So can a missing package, but that shows while loading, before any case.
bool disqualifies(const Result& result) {
  if (result.verdict == Verdict::rule_violation) return true;
  if (result.verdict == Verdict::runtime_error)
    return !ran_out_of_host_memory(result) && !result.cases.empty();
  const auto fails_strict_alone = [](const CaseResult& c) {
    return c.verdict == Verdict::pass || (c.gate_used <= 1 && c.strict_gate_used > 1);
  };
  return result.verdict == Verdict::wrong_answer &&
         !(result.strict && std::ranges::all_of(result.cases, fails_strict_alone));
}

}  // namespace

bool RunSummary::is_attempt() const {
  return !is_audit && mode == name_of(Mode::leaderboard) && board.suite != kCustomSuite &&
         !seed_given && !blames_machine(verdict);
}

fs::path Store::usual_path() { return paths::data() / "podium.sqlite"; }

Store::Store(const fs::path& path) : path_(path), database_(with_folder(path)) {
  if (version() == kVersion) return;
  sqlite::Transaction transaction(database_);
  if (version() == 0)
    database_.run_script(fmt::format("{}PRAGMA user_version = {};", kSchema, kVersion));
  transaction.commit();
}

int Store::version() {
  auto rows = database_.query("PRAGMA user_version");
  const auto found = static_cast<int>(rows.next() ? rows.integer(0) : 0);
  if (found < 0 || found > kVersion) {
    throw UnsupportedError(
        "the store {} is from a newer Podium (version {}; this one knows {}); upgrade, or set "
        "PODIUM_HOME to another folder",
        path_.string(), found, kVersion);
  }
  return found;
}

std::pair<std::int64_t, bool> Store::insert(const Record& record) {
  const JsonView view(record.result, "the result of " + one_line(record.name, 80));
  const Result r = result_from(view);
  const std::string json = dump_json(record.result);
  const std::string digest = sha256_of_parts(std::vector{record.name, json});
  const auto id_of_digest = [&] {
    auto rows = database_.query("SELECT id FROM runs WHERE digest = ?", {digest});
    return rows.next() ? rows.integer(0) : 0;
  };
  if (const auto known = id_of_digest()) return {known, false};

  const auto coverage = view.find("coverage");
  const std::optional<double> uncertainty =
      r.score_interval_us ? std::log(r.score_interval_us->high / r.score_interval_us->low) / 2 : 0;
  database_.run("INSERT OR IGNORE INTO sources VALUES (?, ?)",
                {r.source_hash, dump_json(record.files)});
  database_.run(
      "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?, ?, ?)",
      {digest,
       record.batch,
       record.name,
       std::int64_t{record.is_audit},
       r.problem,
       r.device.name,
       name_of(r.timer),
       r.suite,
       std::int64_t{r.spec_version},
       r.spec_hash,
       r.source_hash,
       r.time,
       name_of(r.mode),
       name_of(r.verdict),
       one_line(r.message, kSummaryMessageCharacters),
       std::int64_t{disqualifies(r)},
       r.score_us,
       uncertainty,
       r.baseline_score_us,
       r.passes_strict ? std::optional<double>(*r.passes_strict) : std::nullopt,
       coverage ? std::optional(coverage->number()) : std::nullopt,
       join(r.libraries),
       std::int64_t{r.seed_given}});
  const std::int64_t id = id_of_digest();
  database_.run("INSERT INTO results VALUES (?, ?)", {id, json});
  return {id, true};
}

std::int64_t Store::add(const Record& record) {
  sqlite::Transaction transaction(database_);
  const std::int64_t id = insert(record).first;
  transaction.commit();
  return id;
}

std::size_t Store::add_all(const std::function<std::optional<Record>()>& next) {
  sqlite::Transaction transaction(database_);
  std::size_t added = 0;
  while (const auto record = next()) added += insert(*record).second ? 1 : 0;
  transaction.commit();
  return added;
}

std::vector<RunSummary> Store::summaries(const std::string& problem) {
  auto rows = database_.query(
      "SELECT id, name, is_audit, problem, device, timer, suite, spec_version, spec_hash, "
      "source_hash, time, mode, verdict, message, "
      "disqualifies, score_us, uncertainty, baseline_score_us, passes_strict, coverage, libraries, "
      "seed_given FROM runs "
      "WHERE ?1 IN ('', problem) ORDER BY time, id",
      {problem});
  std::vector<RunSummary> runs;
  while (rows.next()) {
    const auto strict = rows.number(18);
    runs.push_back({.id = rows.integer(0),
                    .name = rows.text(1),
                    .is_audit = rows.integer(2) != 0,
                    .board = {rows.text(3), rows.text(4), rows.text(5), rows.text(6),
                              rows.integer(7), rows.text(8)},
                    .source_hash = rows.text(9),
                    .time = rows.text(10),
                    .mode = rows.text(11),
                    .verdict = from_name<Verdict>(rows.text(12)).value_or(Verdict::harness_error),
                    .message = rows.text(13),
                    .disqualifies = rows.integer(14) != 0,
                    .score_us = rows.number(15),
                    .uncertainty = rows.number(16).value_or(0),
                    .baseline_score_us = rows.number(17),
                    .passes_strict = strict ? std::optional(*strict != 0) : std::nullopt,
                    .coverage = rows.number(19),
                    .libraries = rows.text(20),
                    .seed_given = rows.integer(21) != 0});
  }
  return runs;
}

Record Store::record(std::int64_t id) {
  auto rows = database_.query(
      "SELECT name, is_audit, batch, json, files FROM runs JOIN results USING (id) JOIN sources ON "
      "hash = source_hash WHERE id = ?",
      {id});
  if (!rows.next()) throw HarnessError("the store {} has no run {}", path_.string(), id);
  return {rows.text(0), rows.integer(1) != 0, rows.text(2), Json::parse(rows.text(3)),
          Json::parse(rows.text(4))};
}

Result Store::result(std::int64_t id) {
  const Json json = record(id).result;
  return result_from(JsonView(json, path_));
}

std::optional<std::int64_t> Store::find_in_batch(const std::string& batch,
                                                 const std::string& source_hash,
                                                 const std::string& spec_hash) {
  auto rows = database_.query(
      "SELECT id FROM runs WHERE source_hash = ? AND batch = ? AND spec_hash = ? AND verdict "
      "NOT IN ('harness_error', 'unsupported') ORDER BY id DESC",
      {source_hash, batch, spec_hash});
  return rows.next() ? std::optional(rows.integer(0)) : std::nullopt;
}

}  // namespace podium
