// A scratch folder in which a test runs podium as a user would.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "core/error.h"
#include "core/json.h"
#include "core/paths.h"
#include "process/child.h"
#include "process/scratch.h"

namespace podium::test {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

struct Outcome {
  int status = -1;
  std::string out;
  std::string err;
  Json json;  // standard output, where that is JSON

  [[nodiscard]] std::string verdict() const {
    return json.is_object() ? json.value("verdict", "") : "no JSON: " + err;
  }
  [[nodiscard]] std::string message() const {
    return json.is_object() ? json.value("message", "") : "";
  }
  [[nodiscard]] double score_us() const { return json.at("score_us"); }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);
Words operator+(Words first, const Words& second);

// The message of the InputError that `action` throws, or "accepted".
std::string refusal_of(const std::function<void()>& action);
// A file of the checkout.
std::string shipped(const std::string& relative);
// The built-in problems.
const Catalog& catalog();
// Polls for up to half a minute.
bool eventually(const std::function<bool()>& condition);

class Workspace : public ::testing::Test {
 protected:
  Workspace();

  [[nodiscard]] fs::path path(const std::string& name) const { return scratch_.path() / name; }
  // Returns the name.
  std::string write(const std::string& name,
                    const std::string& content) const;  // NOLINT(*-nodiscard)
  [[nodiscard]] std::string read(const std::string& name) const;

  [[nodiscard]] Command podium_command(const Words& arguments) const;
  Outcome execute(Command command) const;  // NOLINT(*-nodiscard)
  Outcome podium(const Words& arguments) const {
    return execute(podium_command(arguments));
  }  // NOLINT(*-nodiscard)
  Outcome podium_json(const Words& arguments) const {
    return podium(arguments + Words{"--json", "-"});
  }  // NOLINT(*-nodiscard)

  // Skips the test where there is no PyTorch.
  void use_python_on_the_cpu();
  // Skips it where PyTorch cannot use the GPU, or one of these modules is missing.
  void need_python_on_the_gpu(const std::string& modules = "torch") const;

  // Processes and temporary files that commands run here have left.
  [[nodiscard]] Words leftovers() const;

  // Builds are cached across tests; all other state is the test's own.
  Environment environment;

 private:
  Scratch scratch_;
};

// Skips the test where there is no GPU.
class GpuWorkspace : public Workspace {
 protected:
  void SetUp() override;
};

// Expects a verdict, its exit status, these words in the message, and no score unless it passed.
void expect_verdict(const Outcome& outcome, const std::string& verdict, const Words& words = {});

}  // namespace podium::test
