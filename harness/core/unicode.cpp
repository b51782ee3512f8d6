// The parts of text.h that know about encodings.
#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace podium {
namespace {

void append_utf8(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int tail = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  out += static_cast<char>((0xFF80 >> tail) | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

// Removes one character from the front. A byte that starts no UTF-8 sequence is read as Latin-1.
char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  bool valid = lead >= 0xC2 && lead <= 0xF4 && text.size() >= length;
  char32_t code = lead & (0x7F >> length);
  for (std::size_t i = 1; valid && i < length; ++i) {
    valid = (text[i] & 0xC0) == 0x80;
    code = (code << 6) | (text[i] & 0x3F);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  valid = valid && !overlong && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  text.remove_prefix(valid ? length : 1);
  return valid ? code : lead;
}

std::string from_utf16(std::string_view bytes, bool little_endian, std::string_view origin) {
  if (bytes.size() % 2 != 0) {
    throw InputError("{} looks like UTF-16 but is cut short; save it as UTF-8", origin);
  }
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? first | (second << 8) : second | (first << 8);
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00) == 0xD800 && at + 2 < bytes.size() && (unit(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    append_utf8(text, code);
  }
  return text;
}

bool is_control(char32_t code) {
  const bool reorders_text =
      (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  const bool ends_line = code == 0x2028 || code == 0x2029;  // to Python's splitlines()
  return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0) ||
         reorders_text || ends_line || code == 0xFFFE || code == 0xFFFF;
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view origin) {
  // Without a mark, UTF-16 shows by the zero half of its first two (ASCII) characters.
  const auto zero_at = [&](std::size_t i) {
    return bytes.size() >= 4 && !bytes[i] && !bytes[i + 2];
  };
  const bool little_endian = bytes.starts_with("\xFF\xFE") || zero_at(1);
  std::string converted;
  if (little_endian || bytes.starts_with("\xFE\xFF") || zero_at(0)) {
    converted = from_utf16(bytes, little_endian, origin);
    bytes = converted;
  }
  if (bytes.find('\0') != std::string_view::npos) {
    throw InputError("{} is not UTF-8 or UTF-16 text (it holds a NUL); save it as UTF-8", origin);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const char32_t code = take_character(bytes);
    if (code == '\r' && bytes.starts_with('\n')) continue;
    append_utf8(text, code == '\r' ? '\n' : code);
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t code = take_character(text);
    if (is_control(code)) {
      result += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
    } else {
      append_utf8(result, code);
    }
  }
  return result;
}

std::string barred(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return replace_all(printable(text), "\n", "\n│ ");
}

std::string one_line(std::string_view text, std::size_t width) {
  std::string line = printable(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  if (character_count(line) <= width) return line;
  std::string_view rest = line;
  for (std::size_t kept = 1; kept < width; ++kept) take_character(rest);
  return line.substr(0, line.size() - rest.size()) + "…";
}

std::size_t character_count(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace podium
