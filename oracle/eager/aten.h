#pragma once

// The one header that includes ATen, which is slow to compile. Only this folder's .cpp files may use it.
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "graph/ir/graph.h"

namespace tensift {

using TensorsByName = boost::unordered_flat_map<std::string, at::Tensor>;

// conversion.cpp

at::ScalarType scalarTypeOf(DType dtype);
// These three throw InputError for a tensor that tensift cannot hold.
DType dtypeOfTensor(const at::Tensor& tensor);
TensorType typeOfTensor(const at::Tensor& tensor);
Tensor toHost(const at::Tensor& tensor);
at::Tensor fromHost(const Tensor& host, DType dtype);
// Behind autograd's back. `host` has the tensor's type.
void overwrite(const at::Tensor& tensor, const Tensor& host);
at::Tensor cloneOf(const at::Tensor& tensor, at::MemoryFormat format);
// The defined ones, also inside lists.
std::vector<at::Tensor> tensorsIn(c10::ArrayRef<c10::IValue> values);
// Replaces the tensor, or each of a list.
void replaceTensors(c10::IValue& value, const std::function<at::Tensor(const at::Tensor&)>& replacement);

// binding.cpp

// What every call asks about an overload. Looking it up in the schema each time costs as much as a small kernel.
struct OverloadFacts {
  bool isMutable;
  // Its result may be an operand's memory, left as it was.
  bool isView;
  bool isPointwise;
  // It returns nothing, and has written to each tensor of its first list.
  bool writesEach;
};

struct BoundCall {
  c10::OperatorHandle op;
  OverloadFacts facts;
  torch::jit::Stack stack;

  bool writes(size_t argument) const;
};

// Chooses the overload that takes the node's arguments, and fills in its defaults. With `inFloat64`, every float dtype
// among them becomes the widest. Throws EagerError.
BoundCall bindCall(const Node& node, const TensorsByName& tensors, bool inFloat64);

// hazards.cpp: the calls for which PyTorch defines no one result.

// May err on the side of yes.
bool overlapsItself(const at::Tensor& tensor);
bool overlap(const at::Tensor& a, const at::Tensor& b);

// Whether it writes to a tensor that is unsafe to write to, or that overlaps another operand.
bool writesThroughOverlap(const BoundCall& call, const std::function<bool(const at::Tensor&)>& isUnsafeToWrite);
// Whether the operands break a condition that the traits stand for.
bool hasUnfitOperands(const BoundCall& call, unsigned traits);
bool hasInfiniteOperand(const BoundCall& call);

template <typename Test>
bool anyFloatOperand(const BoundCall& call, const Test& test) {
  return std::ranges::any_of(tensorsIn(call.stack), [&](const at::Tensor& operand) {
    if (!isFloat(dtypeOfTensor(operand))) return false;
    const Tensor host = toHost(operand);
    return std::ranges::any_of(host.cells, [&](Cell cell) { return test(asReal(cell), host.type.dtype); });
  });
}

// The cells of `result` that come from a float which its type cannot hold. Empty if there are none.
std::vector<bool> undefinedCasts(const std::vector<Tensor>& operands, const TensorType& result);

// overflow.cpp: one formula for a variance or a product overflows on the square of a huge operand, and another does
// not.

bool hasHugeOperand(const BoundCall& call);
// For each result, the cells that a huge operand reaches. Empty if that cannot be told.
std::vector<std::vector<bool>> cellsThatMayOverflow(const BoundCall& call,
                                                    const std::function<void(BoundCall&)>& invoke);
// The same for a running product, whose large factors may all come before the small ones, or not.
std::vector<std::vector<bool>> cellsThatMayOverflowMidway(const BoundCall& call,
                                                          const std::function<void(BoundCall&)>& invoke);
// An argument that a norm updates in training, though its schema does not say so.
bool isRunningStatistic(const BoundCall& call, size_t index);

}  // namespace tensift
