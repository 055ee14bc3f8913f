#include "compiler/compiler.h"

#include <algorithm>

#include "compiler/passes.h"

namespace tensift::compiler {
namespace {

constexpr int64_t kSymbolic = -1;

}  // namespace

CompiledFunction::CompiledFunction(const Graph& graph, FaultSet faults, std::function<void(std::string_view)> onPass,
                                   std::string skippedPass)
    : graph_(graph), faults_(faults), onPass_(std::move(onPass)), skippedPass_(std::move(skippedPass)) {}

std::vector<Tensor> CompiledFunction::operator()(const std::vector<Input>& inputs) {
  if (!covers(inputs)) compile(inputs);
  onPass_("interpret");
  return interpret(program_, inputs, symbolValues(inputs), faults_);
}

void CompiledFunction::compile(const std::vector<Input>& inputs) {
  signature_.clear();
  symbols_.clear();
  guards_.clear();
  std::vector<Sizes> shapes;
  for (const Input& input : inputs) {
    TensorType& type = signature_.emplace_back(input.type);
    Sizes& shape = shapes.emplace_back(type.shape.begin(), type.shape.end());
    for (const int64_t dim : input.dynamicDims) {
      shape[dim] = Size(symbol(std::ssize(symbols_)), input.type.shape[dim], &guards_);
      symbols_.push_back({shapes.size() - 1, dim});
      type.shape[dim] = kSymbolic;
    }
  }

  onPass_("decompose");
  const PrimitiveGraph primitives = decompose(graph_, inputs, shapes, faults_);
  onPass_("lower");
  program_ = lower(primitives);
  onPass_("fuse");
  if (skippedPass_ != "fuse") fuse(program_, faults_);
  ++compilations_;
}

bool CompiledFunction::covers(const std::vector<Input>& inputs) const {
  const auto fits = [](const TensorType& compiled, const Input& input) {
    return compiled.dtype == input.type.dtype &&
           std::ranges::equal(compiled.shape, input.type.shape,
                              [](int64_t size, int64_t given) { return size == kSymbolic || size == given; });
  };
  if (compilations_ == 0 || !std::ranges::equal(signature_, inputs, fits)) return false;
  const Shape symbols = symbolValues(inputs);
  // In order: an earlier guard is what keeps a later one from dividing by zero.
  return std::ranges::all_of(
      guards_, [&](const Guard& guard) { return (evaluateSize(guard.condition, symbols) != 0) == guard.expected; });
}

Shape CompiledFunction::symbolValues(const std::vector<Input>& inputs) const {
  Shape values;
  for (const auto& [argument, dim] : symbols_) values.push_back(inputs[argument].type.shape[dim]);
  return values;
}

}  // namespace tensift::compiler
