#include "graph/text/size_reader.h"

#include <algorithm>

#include "graph/ir/sizes.h"
#include "graph/text/value_reader.h"

namespace tensift {
namespace {

using Operation = SizeStep::Operation;

constexpr size_t kMaxSteps = 32;

std::optional<Operation> operationNamed(std::string_view text) {
  const auto* found = std::ranges::find(kSizeOperations, text);
  if (found == kSizeOperations.end()) return std::nullopt;
  return static_cast<Operation>(found - kSizeOperations.begin());
}

bool isFunction(const Token& token) { return operationNamed(token.text) >= Operation::Min; }

struct Reader {
  Lexer& lexer;
  const std::function<Ref(const Token&)>& tensorNamed;

  // The lexer takes "x.size" for one word.
  ReadNumber method(Token word) {
    const bool isSize = word.text.ends_with(".size");
    word.text = word.text.substr(0, word.text.rfind('.'));
    ReadNumber read{tensorNamed(word)};
    lexer.expect('(', isSize ? "after size" : "after item");
    if (isSize) read.dim = readInteger(lexer, "a dimension");
    lexer.expect(')', isSize ? "after the dimension" : "after 'item('");
    return read;
  }

  SizeStep stepWithOperand(Operation operation) {
    if (!lexer.peek().text.ends_with(".size")) return {operation, readInteger(lexer, "a whole number or a size")};
    const ReadNumber other = method(lexer.take());
    return {operation, other.dim.value(), other.tensor};
  }

  ReadNumber start(const Token& first, size_t depth) {
    if (depth > kMaxSteps) failAt(first, "a size is computed in at most {} steps", kMaxSteps);
    if (first.text.ends_with(".size")) return method(first);
    if (first.text != "(" && !isFunction(first))
      failAt(first, "arithmetic starts from a size such as x.size(0), not from {}", first.describe());
    if (isFunction(first)) lexer.expect('(', "after min or max");
    ReadNumber read = expression(lexer.take(), depth + 1);
    if (isFunction(first)) {
      lexer.expect(',', "between two operands");
      read.steps.push_back(stepWithOperand(operationNamed(first.text).value()));
    }
    lexer.expect(')', "after the size");
    return read;
  }

  ReadNumber expression(const Token& first, size_t depth) {
    ReadNumber read = start(first, depth);
    for (Operation last = Operation::Multiply; !isFunction(lexer.peek()); last = read.steps.back().operation) {
      const Token sign = lexer.peek();
      const std::optional<Operation> operation = operationNamed(sign.text);
      // Without a space after it, the sign is a part of the number.
      if (!operation && !sign.text.starts_with('+') && !sign.text.starts_with('-')) break;
      if (operation && bindsTighter(*operation, last))
        failAt(sign, "sizes are computed from left to right; put what comes before {} in parentheses", sign.describe());
      if (operation) lexer.take();
      read.steps.push_back(stepWithOperand(operation.value_or(Operation::Add)));
      if (read.steps.size() > kMaxSteps) failAt(sign, "a size is computed in at most {} steps", kMaxSteps);
    }
    return read;
  }
};

}  // namespace

bool startsReadNumber(const Token& taken, const Lexer& lexer) {
  return taken.text == "(" || taken.text.ends_with(".size") || taken.text.ends_with(".item") ||
         (isFunction(taken) && lexer.atSymbol('('));
}

ReadNumber readNumber(const Token& taken, Lexer& lexer, const std::function<Ref(const Token&)>& tensorNamed) {
  Reader reader{lexer, tensorNamed};
  return taken.text.ends_with(".item") ? reader.method(taken) : reader.expression(taken, 0);
}

}  // namespace tensift
