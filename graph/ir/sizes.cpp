#include "graph/ir/sizes.h"

#include <fmt/format.h>

namespace tensift {
namespace {

using enum SizeStep::Operation;

std::optional<int64_t> apply(SizeStep::Operation operation, __int128 left, __int128 right) {
  if (right == 0 && (operation == FloorDivide || operation == Modulo)) return std::nullopt;
  const __int128 rest = right == 0 ? 0 : ((left % right) + right) % right;
  const __int128 quotient = right == 0 ? 0 : (left - rest) / right;
  const std::array results{left + right, left - right,          left * right,         quotient,
                           rest,         std::min(left, right), std::max(left, right)};
  const __int128 result = results[static_cast<size_t>(operation)];
  if (result < INT64_MIN || result > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(result);
}

}  // namespace

bool bindsTighter(SizeStep::Operation operation, SizeStep::Operation other) {
  return other <= Subtract && operation >= Multiply && operation <= Modulo;
}

std::string spelled(const ReadNumber& read, const std::function<std::string(const std::string&)>& nameOf) {
  if (!read.dim) return nameOf(read.tensor.name) + ".item()";
  const auto sizeOf = [&](const Ref& tensor, int64_t dim) {
    return fmt::format("{}.size({})", nameOf(tensor.name), dim);
  };
  std::string text = sizeOf(read.tensor, *read.dim);
  SizeStep::Operation last = Multiply;
  for (const SizeStep& step : read.steps) {
    const std::string_view sign = kSizeOperations[static_cast<size_t>(step.operation)];
    const std::string operand = step.tensor ? sizeOf(*step.tensor, step.number) : std::to_string(step.number);
    if (bindsTighter(step.operation, last)) text = fmt::format("({})", text);
    text = step.operation >= Min ? fmt::format("{}({}, {})", sign, text, operand)
                                 : fmt::format("{} {} {}", text, sign, operand);
    last = step.operation;
  }
  return text;
}

std::optional<int64_t> sizeFrom(const ReadNumber& read,
                                const std::function<int64_t(const std::string&, int64_t dim)>& sizeOf) {
  std::optional<int64_t> size = sizeOf(read.tensor.name, read.dim.value());
  for (const SizeStep& step : read.steps) {
    if (size) size = apply(step.operation, *size, step.tensor ? sizeOf(step.tensor->name, step.number) : step.number);
  }
  return size;
}

}  // namespace tensift
