#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tensift {

// FNV-1a. Bug ids are made from it, so it may never change.
constexpr uint64_t stableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

std::string_view firstLine(std::string_view text);

// At most `width` bytes, ending in "..." where it was cut.
std::string abbreviate(std::string_view text, size_t width);

// Without a terminal's escape sequences, and with a space for each other character that steers one or that XML forbids.
std::string plainText(const std::string& text);
// The same on one line.
std::string printable(const std::string& text);

// "1 bug", "2 bugs".
std::string countOf(uint64_t count, std::string_view noun);

// "; did you mean 'x'?" when one candidate is a typo away, else nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

std::string shellQuote(std::string_view word);

}  // namespace tensift
