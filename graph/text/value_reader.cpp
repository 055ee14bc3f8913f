#include "graph/text/value_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tensift {
namespace {

using Kind = Token::Kind;

constexpr int kMaxListDepth = 32;

// Nothing if the token is not spelled as a `Number` is.
template <typename Number>
std::optional<Number> spelledAs(const Token& token) {
  const std::string_view text = token.text.substr(token.text.starts_with('+') ? 1 : 0);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || text.empty()) return std::nullopt;
  if (error != std::errc()) failAt(token, "the number {} is out of range", token.describe());
  return value;
}

Arg numberOf(const Token& token) {
  if (const auto integer = spelledAs<int64_t>(token)) return {*integer};
  if (const auto real = spelledAs<double>(token)) return {*real};
  failAt(token, "{} is not a number", token.describe());
}

Arg readNested(Lexer& lexer, const std::function<Arg()>& readLeaf, int depth = 0) {
  const Token token = lexer.peek();
  if (!lexer.accept('[')) return readLeaf();
  if (depth == kMaxListDepth) failAt(token, "lists nest at most {} deep", kMaxListDepth);
  Arg::List list;
  readSequence(lexer, ']', [&] { list.push_back(readNested(lexer, readLeaf, depth + 1)); });
  return {std::move(list)};
}

Arg readLeaf(Lexer& lexer, const ResolveWord& resolve) {
  const Token token = lexer.peek();
  if (token.kind == Kind::Number) return numberOf(lexer.take());
  if (token.kind == Kind::String) return {std::string(lexer.take().text.substr(1, token.text.size() - 2))};
  if (!lexer.accept('(')) lexer.expectWord("a value");
  if (auto constant = fixedConstant(token.text)) return *constant;
  return resolve(token);
}

std::optional<double> realOf(const Arg& arg) {
  if (const auto* real = arg.as<double>()) return *real;
  if (const auto* integer = arg.as<int64_t>()) return static_cast<double>(*integer);
  if (const auto* flag = arg.as<bool>()) return *flag ? 1 : 0;
  return std::nullopt;
}

}  // namespace

std::optional<Arg> fixedConstant(std::string_view word) {
  if (word == "none" || word == "None") return Arg{};
  if (word == "true" || word == "True") return Arg{true};
  if (word == "false" || word == "False") return Arg{false};
  if (word == "nan") return Arg{double{NAN}};
  if (word == "inf") return Arg{double{INFINITY}};
  return std::nullopt;
}

std::optional<Arg> torchConstant(std::string_view word) {
  if (const auto dtype = parseDType(word)) return Arg{*dtype};
  if (std::ranges::count(kMemoryFormats, word) + std::ranges::count(kLayouts, word) == 0) return std::nullopt;
  return Arg{Symbol{std::string(word)}};
}

void readSequence(Lexer& lexer, char close, const std::function<void()>& readItem) {
  while (!lexer.accept(close)) {
    if (lexer.atLineEnd()) lexer.failExpecting(fmt::format("'{}'", close));
    readItem();
    if (!lexer.accept(',') && !lexer.atSymbol(close)) lexer.failExpecting(fmt::format("',' or '{}'", close));
  }
}

Arg readValue(Lexer& lexer, const ResolveWord& resolve) {
  return readNested(lexer, [&] { return readLeaf(lexer, resolve); });
}

int64_t readInteger(Lexer& lexer, std::string_view what) {
  const Arg number = lexer.peek().kind == Kind::Number ? numberOf(lexer.peek()) : Arg{};
  if (!number.is<int64_t>()) lexer.failExpecting(what);
  lexer.take();
  return *number.as<int64_t>();
}

Shape readIntegers(Lexer& lexer, std::string_view what) {
  if (!lexer.accept('[')) lexer.failExpecting(fmt::format("'[' to open the {}", what));
  Shape list;
  readSequence(lexer, ']', [&] { list.push_back(readInteger(lexer, "a whole number")); });
  return list;
}

std::vector<Cell> readCells(Lexer& lexer, DType dtype) {
  const Token at = lexer.peek();
  std::vector<Cell> cells;
  const auto readCell = [&]() -> Cell {
    // The upper half of u64 is beyond the integers that an argument can hold.
    if (const auto large = dtype == DType::U64 ? spelledAs<uint64_t>(lexer.peek()) : std::nullopt) {
      lexer.take();
      return static_cast<Cell>(*large);
    }
    const Arg leaf = readLeaf(lexer, [](const Token&) { return Arg{}; });
    const auto number = realOf(leaf);
    if (!number) failAt(at, "value {} is not a number", cells.size() + 1);
    if (isFloat(dtype)) return realCell(roundTo(dtype, *number));
    if (leaf.is<double>() || *number < info(dtype).lowest || *number > info(dtype).highest) {
      failAt(at, "value {} does not fit {}", cells.size() + 1, info(dtype).name);
    }
    return leaf.is<int64_t>() ? *leaf.as<int64_t>() : static_cast<Cell>(*number);
  };
  readNested(lexer, [&] { return Arg{cells.emplace_back(readCell())}; });
  return cells;
}

Arg::List parseConstants(std::string_view text) {
  const std::string list = fmt::format("[{}]", text);
  Lexer lexer(list);
  const auto resolve = [](const Token& word) {
    if (const std::optional<Arg> constant = torchConstant(word.text)) return *constant;
    failAt(word, "{} is no constant", word.describe());
  };
  return *readValue(lexer, resolve).as<Arg::List>();
}

}  // namespace tensift
