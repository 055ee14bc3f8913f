#pragma once

#include <functional>

#include "graph/text/lexer.h"

namespace tensift {

// Whether the token that was just taken begins `x.item()`, `x.size(0)` or arithmetic on that.
bool startsReadNumber(const Token& taken, const Lexer& lexer);

// The rest of it. `tensorNamed` throws if the word names no tensor.
ReadNumber readNumber(const Token& taken, Lexer& lexer, const std::function<Ref(const Token&)>& tensorNamed);

}  // namespace tensift
