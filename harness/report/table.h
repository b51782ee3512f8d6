#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace podium::report {

enum class Tone : std::uint8_t { plain, good, bad, notice, faint, strong };

// Colours text for a terminal, or leaves it as it is.
struct Style {
  bool colour = false;
  [[nodiscard]] std::string operator()(Tone tone, const std::string& text) const;
};

struct Cell {
  Cell(std::string text, Tone tone = Tone::plain, std::optional<double> value = {})
      : text(std::move(text)), tone(tone), value(value) {}
  Cell(const char* text) : text(text) {}
  std::string text;
  Tone tone = Tone::plain;
  std::optional<double> value;  // what a page sorts it by, where not its text
};

// Cells are plain text, whoever wrote them. A column with nothing in it is left out.
class Table {
 public:
  // A heading that starts with '>' aligns its column to the right.
  explicit Table(std::vector<std::string> headings) : headings_(std::move(headings)) {}

  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] std::string text(const Style& style) const;
  [[nodiscard]] std::string markdown() const;
  [[nodiscard]] std::string html() const;

 private:
  [[nodiscard]] std::vector<std::size_t> used_columns() const;

  std::vector<std::string> headings_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace podium::report
