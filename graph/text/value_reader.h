#pragma once

#include <fmt/format.h>

#include <functional>

#include "graph/text/lexer.h"

// The values in a graph's text: numbers, strings, constants and lists of them.
namespace tensift {

template <typename... Args>
[[noreturn]] void failAt(const Token& at, fmt::format_string<Args...> cause, Args&&... args) {
  throw GraphError(at.position, fmt::format(cause, std::forward<Args>(args)...));
}

// Gives a word its meaning, where it is not one of the fixed constants.
using ResolveWord = std::function<Arg(const Token&)>;

// none, true, false, nan or inf.
std::optional<Arg> fixedConstant(std::string_view word);

// For where no name has a meaning: a dtype, memory format or layout.
std::optional<Arg> torchConstant(std::string_view word);

// Items with commas between them, up to and including `close`.
void readSequence(Lexer& lexer, char close, const std::function<void()>& readItem);

Arg readValue(Lexer& lexer, const ResolveWord& resolve);
int64_t readInteger(Lexer& lexer, std::string_view what);
Shape readIntegers(Lexer& lexer, std::string_view what);
// A number or a list, flat or nested, as elements of that type.
std::vector<Cell> readCells(Lexer& lexer, DType dtype);

// Constants with commas between them, as the arguments of a node are written.
Arg::List parseConstants(std::string_view text);

}  // namespace tensift
