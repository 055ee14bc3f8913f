#include "compiler/guards.h"

#include <algorithm>

namespace tensift::compiler {
namespace {

constexpr int64_t kLeastSymbol = 2;

bool asksForDynamicSizes(const NamedArg& option) {
  return option.keyword == "dynamic" && option.arg.is<bool>() && *option.arg.as<bool>();
}

// What a later call has to keep of each input, besides its type.
struct Assumption {
  std::string_view name;
  bool (*holds)(const Input& compiled, const Input& given);
  std::optional<Fault> droppedBy{};
};

constexpr auto kAssumptions = std::to_array<Assumption>({
    {"aliasing", [](const Input& a, const Input& b) { return a.shares == b.shares && a.offset == b.offset; }},
    {"gradients", [](const Input& a, const Input& b) { return a.requiresGrad == b.requiresGrad; }},
    {"strides", [](const Input& a, const Input& b) { return a.strides == b.strides; }, Fault::StaleLayout},
    {"number", [](const Input& a, const Input& b) { return !a.isNumber || a.values == b.values; }, Fault::StaleNumber},
});

}  // namespace

std::string_view brokenAssumption(const std::vector<Input>& compiled, const std::vector<Input>& given,
                                  const FaultSet& faults) {
  for (const auto& [name, holds, droppedBy] : kAssumptions) {
    if (!(droppedBy && faults.has(*droppedBy)) && !std::ranges::equal(compiled, given, holds)) return name;
  }
  return "";
}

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
  return compiled.type.dtype == input.type.dtype && compiled.isNumber == input.isNumber &&
         std::ranges::equal(shapes_[position], input.type.shape, covers);
}

bool Guards::hold(const std::vector<Input>& inputs, const Host& host, const FaultSet& faults) const {
  for (size_t position = 0; position < inputs.size(); ++position) {
    if (!fits(position, inputs[position])) return false;
  }
  if (!brokenAssumption(inputs_, inputs, faults).empty()) return false;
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
