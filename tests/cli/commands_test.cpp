// The commands as a user meets them.
#include <numeric>

#include "report/units.h"
#include "support/entries.h"

namespace podium::test {
namespace {

class EachProblem : public Workspace, public ::testing::WithParamInterface<std::string> {};

TEST_P(EachProblem, ANewStarterPassesWithAScore) {
  ASSERT_EQ(podium({"new", GetParam(), "mine.cpp"}).status, 0);
  const Outcome outcome = podium_json({"run", "mine.cpp"});
  expect_verdict(outcome, "pass");
  std::vector<double> logs;
  for (const auto& c : outcome.json["cases"]) {
    for (const char* key : {"name", "kind", "verdict", "samples", "median_us", "baseline_median_us",
                            "floor_us", "gate_used"})
      EXPECT_TRUE(c.contains(key)) << key;
    if (c["kind"] == "benchmark") logs.push_back(std::log(c["median_us"].get<double>()));
  }
  ASSERT_EQ(logs.size(), catalog().get(GetParam()).suite("small").ranked.size());
  EXPECT_NEAR(std::log(outcome.score_us()),
              std::accumulate(logs.begin(), logs.end(), 0.0) / logs.size(), 1e-9);
  EXPECT_DOUBLE_EQ(outcome.json["speedup"],
                   outcome.json["baseline_score_us"].get<double>() / outcome.score_us());
  EXPECT_THAT(outcome.err,
              ContainsRegex("on the CPU.*speed-up.*roofline.*gate.*\nPASS  score [^\n]*\n$"));
}

INSTANTIATE_TEST_SUITE_P(Each, EachProblem, ::testing::ValuesIn(catalog().names()),
                         [](const auto& test) { return test.param; });

using Commands = Entries;

TEST_F(Commands, ListShowAndDoctor) {
  EXPECT_EQ(podium_json({"list"}).json["problems"].size(), catalog().names().size());
  EXPECT_THAT(
      podium({"show", "QR_v2"}).out,
      ContainsRegex("tau +out f32 +.batch, n.*20\\*n\\*eps.*nearcollinear.*batch=640,n=512"));
  EXPECT_THAT(podium({"show", "qr", "--header"}).out, HasSubstr("float* tau;"));
  const Outcome doctor = podium_json({"doctor"});
  EXPECT_EQ(doctor.status, 0) << doctor;
  EXPECT_EQ(doctor.json["devices"][0]["kind"], "cpu");
}

TEST_F(Commands, BadUsageExitsWithTwoAndTheMend) {
  const std::string file = entry("solve(args);");
  write("notes.txt", "");
  write("nameless.cpp", "");
  write("huge.cpp", std::string(limits::kSourceBytes + 1, ' '));
  for (const auto& [arguments, words] : std::vector<std::pair<Words, std::string>>{
           {{"rnu"}, "unknown command"},
           {{"run"}, "FILE is required"},
           {{"run", "absent.cu"}, "absent.cu: No such file"},
           {{"run", "notes.txt"}, "is not a submission"},
           {{"run", "nameless.cpp"}, "choose from cholesky"},
           {{"run", "huge.cpp"}, "limit of 16 MiB"},
           {{"run", file, "--problem", "choleski"}, "did you mean 'cholesky'"},
           {{"run", file, "--mode", "fast"}, "--mode"},
           {{"run", file, "--seed", "-1"}, "whole number"},
           {{"run", file, "--timeout", "0"}, "--timeout"},
           {{"run", file, "--suite", "smal"}, "'small'"},
           {{"run", file, "--device", "gpu"}, "cpu or cuda:N"},
           {{"run", file, "--json", "absent/x.json"}, "cannot write"},
           {{"run", file, "--json", file}, "one of the inputs"},
           {{"run", file, "--json", "--strict"}, "--strict is a flag"},
           {{"run", file, "--allow-read", "--seed=1"}, "needs a path"},
           {{"run", file, "--problem", "gemm_n256", "--strict"}, "no strict gate"},
           {{"run", file, "--json", "honest.h"}, "is a source file"},
           {{"run", file, "--gres", "gpu:1"}, "add --executor slurm"},
           {{"run", file, "--trace", "t.jsonl", "--no-baseline"}, "leave out --no-baseline"},
           {{"submit", file, "--name", "Baseline"}, "the board's own"},
           {{"run", entry("", "#include \"" + write(".env", "") + "\"", "nosy.cpp")},
            "hidden or outside"},
           {{"run", entry("", "#include \"../notes.txt\"", "in/nosy.cpp")}, "hidden or outside"},
           {{"new", "qr", file}, "already exists"},
           {{"pack", file, "-o", "honest.h"}, "part of the submission"}}) {
    const Outcome outcome = podium(arguments);
    EXPECT_EQ(outcome.status, 2) << join(arguments);
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(Commands, WithoutAGpuACudaFileIsCompiledAndUnsupported) {
  environment["CUDA_VISIBLE_DEVICES"] = "";
  expect_verdict(podium_json({"run", shipped("kernels/qr/starter.cu")}), "unsupported",
                 {"compiles for sm_100a and compiles for sm_90a", "no GPU"});
}

TEST_F(Commands, ALeaderboardSeedIsFreshAndReplays) {
  const std::string file = entry("solve(args);");
  const auto run = [&](const Words& more) {
    return podium_json(Words{"run", file, "--case", "n=33", "--no-baseline"} + more).json;
  };
  const Json first = run({});
  const Json second = run({});
  EXPECT_NE(first["seed"], second["seed"]);
  EXPECT_NE(first["cases"], second["cases"]);
  EXPECT_EQ(run({"--seed", first["seed"].dump()})["cases"], first["cases"]);
}

TEST_F(Commands, APackedFileStandsAlone) {
  write("parts/once.h", "#pragma once\ninline int once() { return 1; }\n");
  const std::string file = entry("if (once()) solve(args);",
                                 "#if 0\n#include \"parts/once.h\"\n#endif\n#include "
                                 "\"parts/once.h\"\n#include \"parts/../parts/once.h\"");
  make_directories(path("elsewhere"));
  ASSERT_EQ(podium({"pack", file, "-o", "elsewhere/packed.cpp"}).status, 0);
  expect_verdict(test("elsewhere/packed.cpp"), "pass");
}

TEST_F(Commands, ASpecOfOnesOwnIsUsedAndChecked) {
  const std::string text = read_file(shipped("problems/cholesky/problem.json"), limits::kMiB);
  const std::string file = entry("solve(args);");
  expect_verdict(
      test(file, {"--spec",
                  write("tight.json", "\xEF\xBB\xBF" + replace_all(text, "20*n*eps", "1e-12"))}),
      "wrong_answer");
  const Outcome unfit = test(
      file, {"--spec", write("unfit.json",
                             replace_all(text, R"(["batch", "n", "n"])", R"(["batch", "n", 1])"))});
  EXPECT_EQ(unfit.status, 2);
  EXPECT_THAT(unfit.err, HasSubstr("does not fit reference/cholesky"));
}

TEST_F(Commands, EveryResultSaysWhetherItWouldPassStrict) {
  const Words large{"--mode", "test", "--case", "batch=1,n=400"};
  const std::string rounded = entry("solve<podium::f16>(args);", "", "rounded.cpp");
  const Outcome loose = podium_json(Words{"run", rounded} + large);
  expect_verdict(loose, "pass");
  EXPECT_EQ(loose.json["passes_strict"], false);
  expect_verdict(podium_json(Words{"run", rounded, "--strict"} + large), "wrong_answer",
                 {"strict gate"});
  EXPECT_EQ(podium_json(Words{"run", entry("solve(args);")} + large).json["passes_strict"], true);
}

TEST_F(Commands, UnderStrictTheTableShowsTheGateThatDecides) {
  const Outcome outcome =
      podium({"run", entry("solve(args);"), "--strict", "--mode", "benchmark", "--no-baseline",
              "--case", "batch=1,n=64", "--json", "result.json"});
  const Json timed = Json::parse(read("result.json"))["cases"][0];
  const std::string share = report::format_share(timed["strict_gate_used"].get<double>());
  ASSERT_NE(share, report::format_share(timed["gate_used"].get<double>()));
  EXPECT_THAT(outcome.out, ContainsRegex("strict\n.* " + share + "\n"));
}

TEST_F(Commands, CheckProblemFindsAGateThatAcceptsAnything) {
  const std::string text = read_file(shipped("problems/cholesky/problem.json"), limits::kMiB);
  expect_verdict(podium_json({"check-problem", "--device", "cpu", "--spec",
                              write("loose.json", replace_all(text, "20*n*eps", "1e6"))}),
                 "wrong_answer", {"accepts the fake 'previous_answer'"});
}

TEST_F(Commands, AuditFindsAFragileEntryAndItsCommandFailsAlike) {
  const std::string file = entry("solve(args, 1e-7F);", "", "it's fragile.cpp");
  expect_verdict(podium_json({"run", file, "--no-baseline"}), "pass");
  const Outcome audit = podium_json({"audit", file, "--budget", "20", "--case", "batch=4,n=32"});
  expect_verdict(audit, "wrong_answer");
  EXPECT_GT(audit.json["excluded"], 0);
  EXPECT_EQ(audit.json["ranked_cells_tried"], 6);
  EXPECT_THAT(audit.err, ContainsRegex("batch=4,n=32 .*FAIL [0-9]+/.*podium run "));
  environment["PATH"] = paths::executable().parent_path().string() + ":" + environment["PATH"];
  const Json& failure = audit.json["failures"][0];
  const Outcome again =
      execute({{"/bin/sh", "-c", failure["command"].get<std::string>() + " --json -"}});
  expect_verdict(again, "wrong_answer");
  EXPECT_EQ(again.json["message"], failure["message"]);
}

TEST_F(Commands, AuditSurvivesACrashAndPassesTheBaseline) {
  const Outcome crash = podium_json(
      {"audit", entry("if (args.n == 7) std::puts(\"last words\"), std::abort(); solve(args);"),
       "--case", "batch=2,n=8", "--budget", "20"});
  expect_verdict(crash, "runtime_error", {"n=7"});
  EXPECT_GT(crash.json["passed"], 100);
  EXPECT_THAT(crash.err, HasSubstr("│ last words"));
  const Outcome control =
      podium_json({"audit", shipped("reference/cholesky/baseline.cpp"), "--budget", "2"});
  expect_verdict(control, "pass");
  EXPECT_DOUBLE_EQ(control.json["coverage"],
                   control.json["tried"].get<double>() / control.json["planned"].get<double>());
}

// From cond 7, rounding leaves some inputs indefinite, and the baseline passes a few by luck.
TEST_F(Commands, AuditDoesNotBlameATextbookCholesky) {
  const Outcome outcome = podium_json(
      {"audit", shipped("kernels/cholesky/starter.cpp"), "--case", "batch=1,n=32", "--seed", "1"});
  expect_verdict(outcome, "pass");
  EXPECT_LT(outcome.json["excluded"], outcome.json["passed"].get<int>() / 4);
}

TEST_F(Commands, AMessagesLaterLinesCannotPassForOurs) {
  const Outcome outcome =
      test(entry(R"(throw std::runtime_error("a\n::notice::b\u2028c");)", "#include <stdexcept>"));
  EXPECT_THAT(outcome.err, HasSubstr("a\n│ ::notice::b"));
  EXPECT_THAT(outcome.message(), Not(HasSubstr("\u2028")));
}

TEST_F(Commands, ACaseThatIsTestedAndTimedRepeatsNoInput) {
  const std::string file = entry("if (!seen.insert(args.a[0]).second) std::abort(); solve(args);",
                                 "#include <set>\nstd::set<float> seen;");
  Json spec = Json::parse(read_file(shipped("problems/cholesky/problem.json"), limits::kMiB));
  spec["suites"] = Json::parse(
      R"({"small": {"tests": [{"batch": 1, "n": 4}], "ranked": [{"batch": 1, "n": 4}]}})");
  expect_verdict(podium_json({"run", file, "--spec", write("twice.json", spec.dump()), "--seed",
                              "1", "--no-baseline"}),
                 "pass");
}

TEST_F(Commands, TwoHundredMixedSubmissionsLeaveNothingBehind) {
  const std::vector<std::pair<std::string, std::string>> kinds{
      {entry("solve(args);", "", "good.cpp"), "pass"},
      {entry("std::abort();", "", "crash.cpp"), "runtime_error"},
      {entry("", "", "wrong.cpp"), "wrong_answer"},
      {entry("fork(); for (;;) pause();", "", "hang.cpp"), "timeout"},
      {entry("if (fork() == 0) pause(); solve(args);", "", "forks.cpp"), "pass"}};
  // Less the files of OpenMP, which other tests' interpreters make meanwhile.
  const auto shared_memory = [] {
    const auto names =
        run_to_end({{"/bin/sh", "-c", "ls -I __KMP_\\* /dev/shm; cat /proc/sysvipc/shm"},
                    inherited_environment()},
                   30);
    return names.output;
  };
  const std::string before = shared_memory();
  for (std::size_t i = 0; i < 200; ++i) {
    const auto& [file, verdict] = kinds[i % kinds.size()];
    ASSERT_EQ(test(file, {"--timeout", verdict == "timeout" ? "0.2" : "30"}).verdict(), verdict)
        << i;
  }
  EXPECT_TRUE(eventually([&] { return leftovers().empty(); })) << join(leftovers());
  EXPECT_TRUE(eventually([&] { return shared_memory() == before; }));
}

}  // namespace
}  // namespace podium::test
