#include "graph/ir/input_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tensift {
namespace {

bool hasNegative(const Shape& values) {
  return std::ranges::any_of(values, [](int64_t value) { return value < 0; });
}

std::string findLayoutFault(const Input& input) {
  const Shape& shape = input.type.shape;
  if (shape.size() > kMaxInputRank) return fmt::format("an input has at most {} dimensions", kMaxInputRank);
  if (hasNegative(shape)) return "a size cannot be negative";
  if (input.offset < 0) return "an offset cannot be negative";
  if (input.strides && input.strides->size() != shape.size()) {
    return fmt::format("{} strides for {} dimensions", input.strides->size(), shape.size());
  }
  if (input.strides && hasNegative(*input.strides)) return "a stride cannot be negative";
  // In doubles, since the point is to catch what overflows.
  double elements = 1;
  auto reach = static_cast<double>(input.offset);
  for (size_t d = 0; d < shape.size(); ++d) {
    elements *= static_cast<double>(std::max<int64_t>(shape[d], 1));
    if (input.strides && shape[d] > 0) reach += static_cast<double>(shape[d] - 1) * (*input.strides)[d];
  }
  if (std::max(elements, reach) > kMaxInputElements) {
    return fmt::format("an input spans at most {} elements", kMaxInputElements);
  }
  for (const int64_t dim : input.dynamicDims) {
    if (dim < 0 || dim >= input.type.rank()) return fmt::format("there is no dimension {} to make dynamic", dim);
  }
  if (input.isUnbacked && input.dynamicDims.empty()) return "unbacked needs dynamic=[DIMS], which says what sizes are";
  return "";
}

std::string findValueFault(const Input& input) {
  const DTypeInfo& type = info(input.type.dtype);
  if (input.requiresGrad && !isFloat(type.dtype)) return fmt::format("{} cannot require a gradient", type.name);
  if (input.isOverwritten && !isFloat(type.dtype)) return "only floats can be overwritten";
  if (input.values && input.range) return "give either values or a range, not both";
  if (input.values && !input.specials.empty()) return "give either values or special ones, not both";
  if (input.values && input.values->size() != input.type.cellCount()) {
    return fmt::format("{} holds {} values{}, but {} are given", formatType(input.type), input.type.cellCount(),
                       isComplex(type.dtype) ? " (two for each element)" : "", input.values->size());
  }
  if (input.range) {
    const auto [low, high] = *input.range;
    if (!std::isfinite(high - low) || low >= high) return "a range is [low, high], finite, with low below high";
    if (low < type.lowest || high > type.highest + 1) return fmt::format("the range does not fit {}", type.name);
  }
  return "";
}

std::string findSharingFault(const Input& input, const std::vector<Input>& callInputs) {
  if (input.shares.empty()) return "";
  const auto self = std::ranges::find(callInputs, input.name, &Input::name);
  const auto owner = std::ranges::find(callInputs.begin(), self, input.shares, &Input::name);
  if (owner == self) return fmt::format("'{}' is not an earlier input", input.shares);
  if (owner->isNumber) return fmt::format("'{}' is a number, and has no storage", input.shares);
  if (!owner->shares.empty()) return fmt::format("share '{}', which owns that storage", owner->shares);
  if (owner->type.dtype != input.type.dtype) return fmt::format("'{}' has another dtype", input.shares);
  if (input.values || input.range || !input.specials.empty())
    return fmt::format("the values come from '{}'", input.shares);
  return "";
}

}  // namespace

std::string findInputFault(const Input& input, const std::vector<Input>& callInputs) {
  std::string fault = findLayoutFault(input);
  if (fault.empty()) fault = findValueFault(input);
  if (fault.empty()) fault = findSharingFault(input, callInputs);
  return fault;
}

}  // namespace tensift
