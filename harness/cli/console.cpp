#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "core/clock.h"
#include "core/files.h"
#include "core/paths.h"
#include "core/text.h"

namespace podium::cli {
namespace {

constexpr double kTerminalPeriodS = 0.05;
constexpr double kLogPeriodS = 5;

std::mutex mutex;
bool progress_is_shown = false;

bool is_terminal(int fd) { return ::isatty(fd) != 0 && environment_value("TERM") != "dumb"; }
report::Style style_for(int fd) { return {is_terminal(fd) && !environment_value("NO_COLOR")}; }

void put(int fd, std::string_view text) {
  const std::scoped_lock lock(mutex);
  if (std::exchange(progress_is_shown, false)) std::fputs("\r\x1b[K", stderr);
  if (fd == STDOUT_FILENO) return write_all(fd, text, "standard output");
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void show_progress(const std::string& what, std::size_t done, std::size_t total) {
  static Stopwatch since_shown;
  static std::string last;
  const std::scoped_lock lock(mutex);
  const std::string line = total == 0 ? what : fmt::format("[{}/{}] {}", done, total, what);
  if (is_terminal(STDERR_FILENO)) {
    if (what == last && since_shown.seconds() < kTerminalPeriodS) return;
    winsize size{};
    ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fmt::print(stderr, "\r\x1b[K{}", one_line(line, size.ws_col > 10 ? size.ws_col - 1 : 79));
    progress_is_shown = true;
  } else {
    if (since_shown.seconds() < kLogPeriodS && !what.starts_with("waiting")) return;
    fmt::print(stderr, "{}\n", one_line(line));
  }
  last = what;
  since_shown = {};
}

void print_diagnostic(std::string_view text) { put(STDERR_FILENO, text); }
void print_note(std::string_view text) { put(STDERR_FILENO, "podium: " + barred(text) + "\n"); }

void print_error(std::string_view text) {
  put(STDERR_FILENO,
      fmt::format("podium: {} {}\n", style_for(STDERR_FILENO)(report::Tone::bad, "error:"),
                  barred(text)));
}

void print_log(std::string_view log) {
  if (!trim(log).empty()) put(STDERR_FILENO, "│ " + barred(log) + "\n");
}

void print_report(const Options& options,
                  const std::function<std::string(const report::Style&)>& text) {
  const int fd = std::ranges::count(options.outputs(), "-") > 0 ? STDERR_FILENO : STDOUT_FILENO;
  put(fd, text(style_for(fd)));
}

void write_output(const std::string& name, std::string_view content) {
  if (name == "-") return put(STDOUT_FILENO, content);
  if (!name.empty()) write_file(name, content);
}

}  // namespace podium::cli
