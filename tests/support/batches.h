#pragma once

#include <map>

#include "support/quick_spec.h"

namespace podium::test {

class Batches : public QuickSuite {
 protected:
  using Verdicts = std::map<std::string, std::string>;

  // Writes candidates of every kind into "mixed", and returns the verdict that each must get.
  [[nodiscard]] Verdicts write_mixed() const {
    return {{entry("solve(args);", "", "mixed/good.cpp"), "pass"},
            {entry("solve(args);", "", "mixed/sub/copy.cpp"), "pass"},
            {entry("solve(args); // too", "", "mixed/it's \"quoted\" $(x) %a.cpp"), "pass"},
            {entry("std::abort();", "", "mixed/crash.cpp"), "runtime_error"},
            {entry("for (;;) pause();", "", "mixed/hang.cpp"), "timeout"},
            {entry("", "", "mixed/wrong one.cpp"), "wrong_answer"},
            {entry("nonsense", "", "mixed/broken.cpp"), "compile_error"},
            {entry("", "//!PODIUM flags -fplugin=x", "mixed/refused.cpp"), "compile_error"}};
  }

  // A candidate that passes, but not before the file "go" exists.
  [[nodiscard]] std::string write_waiter(const std::string& name) const {
    return entry(
        fmt::format(
            R"(std::fclose(std::fopen("waiting", "w")); while (access("{}", F_OK) != 0) usleep(1000); solve(args);)",
            path("go").string()),
        "", name);
  }

  [[nodiscard]] bool is_waiting() const {
    std::error_code gone;
    for (fs::directory_iterator scratch(path("tmp")), end; scratch != end;
         scratch.increment(gone)) {
      if (fs::exists(scratch->path() / "waiting", gone)) return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<Json> lines(const std::string& file = "out.jsonl") const {
    std::vector<Json> found;
    for (const auto& line : split(fs::exists(path(file)) ? read(file) : "", "\n"))
      found.push_back(Json::parse(line, nullptr, false));
    return found;
  }

  [[nodiscard]] Verdicts verdicts() const {
    Verdicts found;
    for (const Json& line : lines())
      EXPECT_TRUE(found.emplace(line["file"], line["verdict"]).second) << line["file"];
    return found;
  }

  [[nodiscard]] std::size_t recorded() const {
    return podium_json({"history"}).json["runs"].size();
  }

  const Words batch = Words{"batch", "--json", "out.jsonl"} + quick;
};

}  // namespace podium::test
