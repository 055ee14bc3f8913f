#include <numeric>
#include <utility>

#include "graph/ir/edit.h"
#include "minimizer/graph/passes.h"

namespace tensift {
namespace {

using InputEdit = std::function<void(Input&)>;

// All tensors at once, since operands often must agree, and then each alone; in every call.
void attemptOnInputs(Reducer& reducer, const InputEdit& edit) {
  const auto attemptOn = [&](const std::string& name) {
    reducer.attemptEdit([&](Graph& graph) {
      forEachInput(graph, [&](Input& input) {
        if (!input.isNumber && (name.empty() || input.name == name)) edit(input);
      });
    });
  };
  attemptOn("");
  // A copy, since each gain replaces the graph.
  const std::vector<Input> inputs = reducer.best().inputs;
  for (const Input& input : inputs) attemptOn(input.name);
}

// Keeps the order of the dimensions in memory, and leaves `step` between neighbours.
void packStrides(Input& input, int64_t step) {
  if (!input.strides) return;
  Shape& strides = *input.strides;
  std::vector<size_t> order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t d) { return strides[d]; });
  for (const size_t d : order) {
    if (strides[d] == 0) continue;
    strides[d] = step;
    step *= std::max<int64_t>(input.type.shape[d], 1);
  }
}

}  // namespace

void inlineNumbers(Reducer& reducer) {
  for (const Input& input : std::vector(reducer.best().inputs)) {
    if (input.isNumber) reducer.attemptEdit([&](Graph& graph) { inlineNumber(graph.nodes, input); });
  }
}

void simplifyLayouts(Reducer& reducer) {
  attemptOnInputs(reducer, [](Input& input) { input.shares.clear(); });
  attemptOnInputs(reducer, [](Input& input) { input.strides.reset(); });
  for (const int64_t step : {1, 2}) attemptOnInputs(reducer, [&](Input& input) { packStrides(input, step); });
  attemptOnInputs(reducer, [](Input& input) { input.offset = 0; });
  for (const InputFlag& flag : kInputFlags) attemptOnInputs(reducer, [&](Input& input) { input.*flag.isSet = false; });
  attemptOnInputs(reducer, [](Input& input) { input.dynamicDims.clear(); });
}

void simplifyDTypes(Reducer& reducer) {
  attemptOnInputs(reducer, [](Input& input) { retype(input, DType::F32); });
  attemptOnInputs(reducer, [](Input& input) { retype(input, isFloat(input.type.dtype) ? DType::F32 : DType::I64); });
}

void simplifyValues(Reducer& reducer) {
  attemptOnInputs(reducer, [](Input& input) {
    input.values.reset();
    input.range.reset();
    input.specials.clear();
  });
  attemptOnInputs(reducer, [](Input& input) { input.specials.resize(std::min<size_t>(input.specials.size(), 1)); });
  attemptOnInputs(reducer,
                  [](Input& input) { eraseRange(input.specials, 0, std::min<size_t>(input.specials.size(), 1)); });
  // What must stay literal keeps only the elements that matter.
  constexpr size_t kMaxElementsToSift = 64;
  for (size_t i = 0; i < reducer.best().inputs.size(); ++i) {
    const size_t count = reducer.best().inputs[i].values.value_or(std::vector<Cell>()).size();
    overChunks([&] { return std::min(count, kMaxElementsToSift); },
               [&](size_t first, size_t last) {
                 return reducer.attemptEdit(
                     [&](Graph& graph) { std::fill_n(graph.inputs[i].values->begin() + first, last - first, 0); });
               });
  }
}

}  // namespace tensift
