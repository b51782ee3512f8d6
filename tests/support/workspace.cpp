#include "support/workspace.h"

#include <fcntl.h>

#include <fstream>
#include <thread>

#include "core/verdict.h"
#include "device/device.h"
#include "submission/python.h"

namespace podium::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit status " << outcome.status << "\n"
                << outcome.err.substr(0, 4000) << outcome.out.substr(0, 1500);
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
    return "accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string shipped(const std::string& relative) { return paths::resources() / relative; }

const Catalog& catalog() {
  static const Catalog built_in(shipped("problems"));
  return built_in;
}

bool eventually(const std::function<bool()>& condition) {
  for (const Stopwatch clock; clock.seconds() < 30;
       std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (condition()) return true;
  }
  return false;
}

Workspace::Workspace() : environment(inherited_environment()) {
  make_directories(path("tmp"));
  environment.erase("PODIUM_HOME");
  environment["TMPDIR"] = path("tmp");
  make_directories(path("locks"));
  environment["PODIUM_LOCK_DIR"] = path("locks");  // tests on the CPU do not wait for each other
  environment["XDG_DATA_HOME"] = path("data");
  environment["XDG_CACHE_HOME"] = environment_value("PODIUM_TEST_CACHE")
                                      .value_or(paths::executable().parent_path() / "test-cache");
}

std::string Workspace::write(const std::string& name, const std::string& content) const {
  make_directories(path(name).parent_path());
  write_file(path(name), content);
  return name;
}

std::string Workspace::read(const std::string& name) const {
  return read_file(path(name), limits::kGiB);
}

Command Workspace::podium_command(const Words& arguments) const {
  return {Words{paths::helper("podium")} + arguments, environment, scratch_.path()};
}

Outcome Workspace::execute(Command command) const {
  if (command.directory.empty()) command.directory = scratch_.path();
  if (command.environment.empty()) command.environment = environment;
  const Fd out(::open(scratch_.path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  command.descriptors[1] = out.get();
  const Completion done = run_to_end(std::move(command), 800, {.log_bytes = limits::kMiB});
  Outcome outcome{done.status.signal != 0 ? 128 + done.status.signal : done.status.code,
                  read_file(fmt::format("/proc/self/fd/{}", out.get()), limits::kGiB), done.output};
  outcome.json = Json::parse(outcome.out, nullptr, false);
  return outcome;
}

// Whatever podium starts has its TMPDIR, or one inside it, in its environment.
Words Workspace::leftovers() const {
  Words found;
  for (const auto& entry : fs::directory_iterator(path("tmp"))) found.push_back(entry.path());
  for (const auto& entry : fs::directory_iterator("/proc")) {
    if (!parse_number(entry.path().filename().string())) continue;
    std::ifstream stream(entry.path() / "environ");
    for (std::string variable; std::getline(stream, variable, '\0');) {
      if (variable.starts_with("TMPDIR=" + path("tmp").string())) found.push_back(entry.path());
    }
  }
  return found;
}

void Workspace::use_python_on_the_cpu() {
  try {
    environment["PODIUM_PYTHON"] = find_interpreter("").program;
  } catch (const UnsupportedError& missing) {
    GTEST_SKIP() << missing.what();
  }
  environment["CUDA_VISIBLE_DEVICES"] = "";
}

void Workspace::need_python_on_the_gpu(const std::string& modules) const {
  const std::string probe = "import " + modules + "; assert torch.cuda.is_available()";
  if (execute({{find_interpreter("").program, "-c", probe}}).status != 0)
    GTEST_SKIP() << "Python fails at: " << probe;
}

void GpuWorkspace::SetUp() {
  if (list_gpus().empty()) GTEST_SKIP() << "there is no GPU";
  environment["PODIUM_LOCK_DIR"] = environment_value("PODIUM_LOCK_DIR").value_or("/tmp");
}

void expect_verdict(const Outcome& outcome, const std::string& verdict, const Words& words) {
  ASSERT_EQ(outcome.verdict(), verdict) << outcome;
  EXPECT_EQ(outcome.status, exit_status_of(from_name<Verdict>(verdict).value_or(Verdict::pass)));
  for (const auto& word : words) EXPECT_THAT(outcome.message(), HasSubstr(word));
  if (verdict != "pass") {
    EXPECT_TRUE(outcome.json.value("score_us", Json()).is_null());
  }
}

}  // namespace podium::test
