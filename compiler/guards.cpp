#include "compiler/guards.h"

#include <algorithm>

namespace tensift::compiler {
namespace {

constexpr int64_t kLeastSymbol = 2;

bool asksForDynamicSizes(const NamedArg& option) {
  return option.keyword == "dynamic" && option.arg.is<bool>() && *option.arg.as<bool>();
}

}  // namespace

Guards::Guards(const Graph& graph, std::vector<Input> inputs, const Host& host)
    : inputs_(std::move(inputs)), host_(host) {
  const bool areAllDynamic = std::ranges::any_of(graph.options, asksForDynamicSizes);
  shapes_.reserve(inputs_.size());
  for (const Input& input : inputs_) {
    const Shape& given = input.type.shape;
    Sizes& shape = shapes_.emplace_back(given.begin(), given.end());
    for (size_t dim = 0; dim < given.size(); ++dim) {
      if (given[dim] < kLeastSymbol || (!areAllDynamic && std::ranges::count(input.dynamicDims, dim) == 0)) continue;
      shape[dim] = Size(symbol(std::ssize(symbols_)), given[dim], &onSizes_);
      symbols_.emplace_back(shapes_.size() - 1, dim);
    }
  }
}

const NodeFacts& Guards::factsOf(size_t node) {
  if (onFacts_.empty() || onFacts_.back().first != node) onFacts_.emplace_back(node, host_.factsOf(node));
  return host_.factsOf(node);
}

bool Guards::fits(size_t position, const Input& input) const {
  const Input& compiled = inputs_[position];
  const auto covers = [](const Size& size, int64_t given) {
    return size.expr()->isConstant() ? size.hint() == given : given >= kLeastSymbol;
  };
  return compiled.type.dtype == input.type.dtype && compiled.strides == input.strides &&
         compiled.offset == input.offset && compiled.shares == input.shares && compiled.isNumber == input.isNumber &&
         (!input.isNumber || compiled.values == input.values) &&
         std::ranges::equal(shapes_[position], input.type.shape, covers);
}

bool Guards::hold(const std::vector<Input>& inputs, const Host& host, const FaultSet& faults) const {
  for (size_t position = 0; position < inputs.size(); ++position) {
    if (!fits(position, inputs[position])) return false;
  }
  const Shape symbols = symbolValues(inputs);
  for (const auto& [condition, expected] : onSizes_) {
    if (faults.has(Fault::MissingGuard) && condition->op != Op::Equal) continue;
    if ((evaluateSize(condition, symbols) != 0) != expected) return false;
  }
  return std::ranges::all_of(onFacts_, [&](const auto& known) { return host.factsOf(known.first) == known.second; });
}

Shape Guards::symbolValues(const std::vector<Input>& inputs) const {
  Shape values;
  for (const auto& [input, dim] : symbols_) values.push_back(inputs[input].type.shape[dim]);
  return values;
}

}  // namespace tensift::compiler
