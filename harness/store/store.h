// Every recorded run and audit, with its source. Records are only ever added.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/json.h"
#include "core/result.h"
#include "store/sqlite.h"

namespace podium {

// All that is kept of one run or audit; also one line of an export.
struct Record {
  std::string name;
  bool is_audit = false;
  std::string batch;  // the settings of the batch that made it, hashed
  Json result;
  Json files;  // [{"name", "text"}], the entry first
};

// Results are ranked together only where all of this is equal.
struct BoardKey {
  std::string problem;
  std::string device;
  std::string timer;
  std::string suite;
  std::int64_t spec_version = 0;
  std::string spec_hash;

  auto operator<=>(const BoardKey&) const = default;
};

// What boards and lists need of a record, without reading its JSON.
struct RunSummary {
  std::int64_t id = 0;
  std::string name;
  bool is_audit = false;
  BoardKey board;
  std::string source_hash;
  std::string time;
  std::string mode;
  Verdict verdict = Verdict::pass;
  std::string message;
  bool disqualifies = false;  // it showed the source to be wrong, whatever the flags were
  std::optional<double> score_us;
  double uncertainty = 0;  // half the score's interval, as a logarithm
  std::optional<double> baseline_score_us;
  std::optional<bool> passes_strict;
  std::optional<double> coverage;  // of an audit
  std::string libraries;
  bool seed_given = false;

  // A whole suite in leaderboard mode, on inputs that nobody could know, to a verdict of its own.
  [[nodiscard]] bool is_attempt() const;
};

class Store {
 public:
  static constexpr int kVersion = 1;
  static fs::path usual_path();

  // Creates the file if need be. One from a newer Podium is refused and left as it is.
  explicit Store(const fs::path& path = usual_path());

  // Both add all or nothing, and pass over a record that is already there. They return the id of
  // the record, and how many were new.
  std::int64_t add(const Record& record);
  std::size_t add_all(const std::function<std::optional<Record>()>& next);

  // Oldest first. An empty problem means every one.
  std::vector<RunSummary> summaries(const std::string& problem = "");
  Record record(std::int64_t id);
  Result result(std::int64_t id);
  // The id of the run in which a batch with these settings gave this source a verdict.
  std::optional<std::int64_t> find_in_batch(const std::string& batch,
                                            const std::string& source_hash,
                                            const std::string& spec_hash);

 private:
  int version();
  std::pair<std::int64_t, bool> insert(const Record& record);

  fs::path path_;
  sqlite::Database database_;
};

}  // namespace podium
