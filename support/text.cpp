#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/regex.hpp>
#include <cctype>
#include <numeric>

namespace tensift {
namespace {

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view firstLine(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string abbreviate(std::string_view text, size_t width) {
  if (text.size() <= width) return std::string(text);
  size_t kept = width - 3;
  // Never cut a UTF-8 sequence in two.
  while (kept > 0 && (static_cast<unsigned char>(text[kept]) & 0xC0) == 0x80) --kept;
  return fmt::format("{}...", text.substr(0, kept));
}

std::string plainText(const std::string& text) {
  const auto mayStartOne = [](unsigned char c) {
    return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f || c == 0xc2 || c == 0xef;
  };
  if (std::ranges::none_of(text, mayStartOne)) return text;
  static const boost::regex kSequence(R"(\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)))");
  static const boost::regex kControl(R"([\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|\xef\xbf[\xbe\xbf])");
  return boost::regex_replace(boost::regex_replace(text, kSequence, ""), kControl, " ");
}

std::string printable(const std::string& text) {
  std::string line = plainText(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

std::string countOf(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const auto distance = [&](const std::string& candidate) { return editDistance(word, candidate); };
  const auto nearest = std::ranges::min_element(candidates, {}, distance);
  if (nearest == candidates.end() || distance(*nearest) > std::min<size_t>(2, word.size() / 2)) return "";
  return fmt::format("; did you mean '{}'?", *nearest);
}

std::string shellQuote(std::string_view word) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=:,./@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return std::string(word);
  return "'" + boost::replace_all_copy(std::string(word), "'", "'\\''") + "'";
}

}  // namespace tensift
