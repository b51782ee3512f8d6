// Seeded mutation of valid inputs to the parsers that are ours. Each must either refuse with an
// InputError or give something that keeps its promises. PODIUM_FUZZ_ROUNDS makes a longer run.
#include <algorithm>
#include <random>

#include "judge/audit_grid.h"
#include "protocol/messages.h"
#include "spec/cases.h"
#include "submission/directives.h"
#include "submission/flags.h"
#include "submission/includes.h"
#include "support/problems.h"

namespace podium::test {
namespace {

void fuzz(const Words& seeds, const std::function<void(const std::string&)>& check, int share = 1) {
  const auto rounds =
      static_cast<int>(
          parse_number(environment_value("PODIUM_FUZZ_ROUNDS").value_or("")).value_or(20'000)) /
      share;
  for (const auto& seed : seeds) std::ignore = refusal_of([&] { check(seed); });
  std::mt19937_64 random(1);
  const auto below = [&](std::size_t bound) { return random() % bound; };
  int accepted = 0;  // of the texts that are no seed
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string text = seeds[below(seeds.size())];
    for (std::size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
      const std::string& donor = seeds[below(seeds.size())];
      const std::size_t at = below(text.size());
      const std::size_t kind = below(4);
      if (kind == 0) text[at] = static_cast<char>(random());
      if (kind == 1) text.erase(at, below(8));
      if (kind == 2) text.insert(at, donor.substr(below(donor.size()), below(12)));
      if (kind == 3) text.resize(at);
    }
    if (std::ranges::count(seeds, text) > 0) continue;
    ++(refusal_of([&] { check(text); }) == "accepted" ? accepted : refused);
    ASSERT_FALSE(::testing::Test::HasFailure()) << "on " << ::testing::PrintToString(text);
  }
  // Mutants must reach both the promises and the refusals, or the run has shown nothing.
  EXPECT_GT(accepted, rounds / 50);
  EXPECT_GT(refused, rounds / 50);
}

TEST(Fuzz, Directives) {
  fuzz({"//!POPCORN leaderboard qr\n#!POPCORN gpus A, B\n",
        "//!PODIUM flags -DX=1 -O3 -maxrregcount=64\n//!PODIUM arch sm_90a $`;\"\n",
        "//!PODIUM flags -DA=b\n"},
       [](const std::string& text) {
         const Directives found = parse_directives(text, "f");
         for (const auto& word : found.flags + found.architectures)
           EXPECT_EQ(shell_quote(word), word);
       });
}

TEST(Fuzz, Expressions) {
  fuzz({"ceil(n/128)*k", "min(20*n, 1e3)*eps^-2", "-(k - sqrt(log2(n)))"},
       [](const std::string& text) {
         EXPECT_TRUE(
             std::isfinite(Expression(text, Words{"n", "k"}).evaluate({{"n", 7}, {"k", 64}})));
       });
}

TEST(Fuzz, WorkerMessages) {
  using namespace protocol;
  const Words seeds{
      encode({1, Timed{5, 7, true}}), encode({2, Failed{Claim::rule, "text"}}),
      encode({3, Started{Timer::span, "note"}}), encode({4, Timeline{{{"kernel", 1, 2}}, 3}}),
      encode({5, Timed{1, 2, true, 1, false, {DType::f16, DType::i64}, {{1, 64, {4, 1}}}}})};
  for (const auto& seed : seeds) ASSERT_TRUE(decode(seed));
  fuzz(seeds, [](const std::string& bytes) {
    const auto message = decode(bytes);
    if (!message) throw InputError("junk");
    EXPECT_EQ(encode(*message), bytes);
    if (const auto* timed = std::get_if<Timed>(&message->body)) {
      EXPECT_TRUE(timed->time_us >= 0 && std::isfinite(timed->time_us));
    }
  });
}

TEST(Fuzz, Cases) {
  const Spec& spec = catalog().get("qr");
  fuzz({"batch=4,n=512,family=band,cond=2.5,scale=1e-06", "n: 3; batch: 2147; seed: 9"},
       [&](const std::string& text) {
         const Case c = make_case(spec, parse_case_fields(text));
         EXPECT_EQ(make_case(spec, parse_case_fields(case_name(spec, c))), c);
       });
}

TEST(Fuzz, PreprocessorLinesAndEncodings) {
  fuzz({"#include \"a.h\" /* x */\n'\\'' R\"x(\n#if)x\" 1'000 // \"\n # define A \"b\"\n#include A",
        "\xFF\xFE"
        "ab\xF0\x9F\x98\x80\xC3\xA9\r\n"},
       [](const std::string& bytes) {
         const std::string text = decode_text(bytes, "f");
         EXPECT_NO_THROW(Json(text).dump());  // it is valid UTF-8
         for (const std::string& source : {text, bytes}) {
           std::size_t last = 0;
           for (const auto& line : preprocessor_lines(source)) {
             EXPECT_TRUE(last <= line.begin && line.begin < line.end && line.end <= source.size());
             last = line.end;
           }
         }
         EXPECT_LE(parts_read_as_characters(bytes, false).size(), bytes.size());
       });
}

TEST(Fuzz, Specs) {
  fuzz(
      {read_file(shipped("problems/fp8_groupwise_gemm/problem.json"), limits::kMiB)},
      [](const std::string& text) { EXPECT_FALSE(parse_spec(text, "f").suites.empty()); }, 20);
}

class FuzzProblems : public Problems {
 protected:
  // Mutates one file of a problem. What loads has cases whose names lead back to them.
  void mutate(const std::string& problem, const std::string& file, const Words& more_seeds = {}) {
    const auto check = [&](const std::string& text) {
      write(file, text);
      Spec spec;
      try {
        spec = load_problem(path(problem));
      } catch (const UnsupportedError& error) {
        throw InputError("{}", error.what());
      }
      const Suite& suite = spec.suite("full");
      ASSERT_FALSE(suite.tests.empty() || suite.ranked.empty());
      for (const AuditShape& shape : audit_grid(spec, suite.ranked, suite.tests, 0)) {
        const Case& c = shape.probes.front().input;
        Case named;
        ASSERT_NO_THROW(named = make_case(spec, parse_case_fields(case_name(spec, c))));
        EXPECT_EQ(case_name(spec, named), case_name(spec, c));
      }
    };
    const std::string original = read(file);
    fuzz(Words{original} + more_seeds, check, 40);
    write(file, original);
  }
};

TEST_F(FuzzProblems, Tasks) {
  mutate(mix, mix + "/task.yml",
         {"files: [{name: &r reference.py, source: *r}]\nlang: py  # or cu\n"
          "tests: &all\n- &first {N: 5, parts: &p [2, 3], flip: 'no'}\n- {<<: *first, N: 6, more: "
          "*p}\n"
          "benchmarks: *all\n"});
}

TEST_F(FuzzProblems, Definitions) {
  mutate(gather, gather);
  mutate("sol/norm", "sol/norm/definition.json");
}

TEST_F(FuzzProblems, Workloads) {
  mutate(gather, "flashinfer/workloads/gather/gather_h4.jsonl");
  mutate("sol/norm", "sol/norm/workload.jsonl");
}

}  // namespace
}  // namespace podium::test
