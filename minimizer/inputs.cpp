#include "minimizer/passes.h"

namespace tensift {
namespace {

using InputEdit = std::function<void(Input&)>;

// All inputs at once, since operands often must agree, and then each alone.
void attemptOnInputs(Reducer& reducer, const InputEdit& edit) {
  reducer.attemptEdit([&](Graph& graph) { std::ranges::for_each(graph.inputs, edit); });
  for (size_t i = 0; i < reducer.best().inputs.size(); ++i) {
    reducer.attemptEdit([&](Graph& graph) { edit(graph.inputs[i]); });
  }
}

void retype(Input& input, DType dtype) {
  if (input.values && isFloat(dtype)) {
    for (Cell& cell : *input.values) cell = realCell(roundTo(dtype, toNumber(input.type.dtype, cell)));
  }
  input.type.dtype = dtype;
}

}  // namespace

void simplifyLayouts(Reducer& reducer) {
  attemptOnInputs(reducer, [](Input& input) { input.shares.clear(); });
  attemptOnInputs(reducer, [](Input& input) { input.strides.reset(); });
  attemptOnInputs(reducer, [](Input& input) { input.offset = 0; });
  attemptOnInputs(reducer, [](Input& input) { input.dynamicDims.clear(); });
  attemptOnInputs(reducer, [](Input& input) { input.requiresGrad = false; });
}

void simplifyDTypes(Reducer& reducer) {
  attemptOnInputs(reducer, [](Input& input) { retype(input, DType::F32); });
  attemptOnInputs(reducer, [](Input& input) { retype(input, isFloat(input.type.dtype) ? DType::F32 : DType::I64); });
}

void simplifyValues(Reducer& reducer) {
  attemptOnInputs(reducer, [](Input& input) {
    input.values.reset();
    input.range.reset();
  });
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
