#pragma once

#include "support/entries.h"

namespace podium::test {

// Entries, with a Cholesky spec of one test and two ranked cases, for tests that need whole suites.
class QuickSuite : public Entries {
 protected:
  QuickSuite() { write_spec(1, "20*n*eps"); }

  void write_spec(int version, const std::string& residual) const {
    Json json = Json::parse(read_file(shipped("problems/cholesky/problem.json"), limits::kMiB));
    json["version"] = version;
    json["gates"]["normal"]["residual"] = residual;
    json["suites"] = Json::parse(
        R"({"small": {"tests": [{"batch": 2, "n": 5}], "ranked": [{"batch": 2, "n": 8}, {"batch": 1, "n": 48}]}})");
    write("quick.json", json.dump());
  }

  const Words quick{"--spec", "quick.json"};
};

}  // namespace podium::test
