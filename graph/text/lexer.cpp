#include "graph/text/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace tensift {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kHeaderWord = "tensift-graph";

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isWordCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) || c == '_' || c == '.';
}

template <char... set>
bool isOneOf(char c) {
  return ((c == set) || ...);
}

}  // namespace

GraphError::GraphError(Position where, std::string reason)
    : InputError(fmt::format("{}:{}: {}", where.line, where.column, reason)),
      position(where),
      cause(std::move(reason)) {}

std::string Token::describe() const {
  if (kind == Kind::EndOfLine) return "the end of the line";
  if (kind == Kind::EndOfFile) return "the end of the file";
  return fmt::format("'{}'", text.substr(0, 40));
}

Lexer::Lexer(std::string_view text) : rest_(text) {
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  if (rest_.substr(0, 8).find('\0') != std::string_view::npos) {
    throw GraphError(position_, "this file is binary or UTF-16; a graph is UTF-8 text");
  }
  current_ = scan();
}

Token Lexer::take() { return std::exchange(current_, scan()); }

bool Lexer::accept(char symbol) {
  if (!atSymbol(symbol)) return false;
  take();
  return true;
}

void Lexer::expect(char symbol, std::string_view purpose) {
  if (!accept(symbol)) failExpecting(fmt::format("'{}' {}", symbol, purpose));
}

Token Lexer::expectWord(std::string_view what) {
  if (current_.kind != Token::Kind::Word) failExpecting(what);
  return take();
}

void Lexer::failExpecting(std::string_view what) const {
  throw GraphError(current_.position, fmt::format("expected {}, found {}", what, current_.describe()));
}

void Lexer::skipBlanks() {
  while (rest_.starts_with(' ') || rest_.starts_with('\t') || rest_.starts_with(kNoBreakSpace)) {
    rest_.remove_prefix(rest_.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : 1);
    ++position_.column;
  }
  if (rest_.starts_with('#')) rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
}

size_t Lexer::lengthOfNumber() const {
  // A sign before a name is an operator.
  if (isOneOf<'+', '-'>(rest_[0]) && rest_.substr(1, rest_.find_first_of("(,)] \t\r\n") - 1).ends_with(".size"))
    return 1;
  size_t length = 1;
  while (length < rest_.size() && (isWordCharacter(rest_[length]) ||
                                   (isOneOf<'+', '-'>(rest_[length]) && isOneOf<'e', 'E'>(rest_[length - 1])))) {
    ++length;
  }
  return length;
}

Token Lexer::scan() {
  skipBlanks();
  const auto cut = [&](Token::Kind kind, size_t length) {
    const Token token{kind, rest_.substr(0, length), position_};
    rest_.remove_prefix(length);
    position_ = kind == Token::Kind::EndOfLine ? Position{position_.line + 1, 1}
                                               : Position{position_.line, position_.column + static_cast<int>(length)};
    return token;
  };
  if (rest_.empty()) return cut(Token::Kind::EndOfFile, 0);
  const char first = rest_[0];
  if (isOneOf<'\r', '\n'>(first)) return cut(Token::Kind::EndOfLine, rest_.starts_with("\r\n") ? 2 : 1);
  if (rest_.starts_with(kHeaderWord)) return cut(Token::Kind::Word, kHeaderWord.size());
  if (isDigit(first) || isOneOf<'+', '-', '.'>(first)) return cut(Token::Kind::Number, lengthOfNumber());
  if (isWordCharacter(first)) {
    return cut(Token::Kind::Word, std::ranges::find_if_not(rest_, isWordCharacter) - rest_.begin());
  }
  if (rest_.starts_with("//")) return cut(Token::Kind::Symbol, 2);
  if (isOneOf<'(', ')', '[', ']', ',', '=', '*', '%'>(first)) return cut(Token::Kind::Symbol, 1);
  if (isOneOf<'"', '\''>(first)) {
    const size_t end = rest_.find_first_of(std::string{rest_[0], '\r', '\n'}, 1);
    if (end == std::string_view::npos || rest_[end] != rest_[0]) throw GraphError(position_, "unclosed string");
    return cut(Token::Kind::String, end + 1);
  }
  const auto byte = static_cast<unsigned char>(first);
  throw GraphError(position_, std::isprint(byte) != 0 ? fmt::format("unexpected character '{}'", first)
                                                      : fmt::format("unexpected byte 0x{:02X}", byte));
}

}  // namespace tensift
