#pragma once

// The one header that includes ATen, which is slow to compile. Only binding.cpp and session.cpp use it.
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <unordered_map>

#include "graph/graph.h"

namespace tensift {

using TensorsByName = std::unordered_map<std::string, at::Tensor>;

at::ScalarType scalarTypeOf(DType dtype);

struct BoundCall {
  c10::OperatorHandle op;
  torch::jit::Stack stack;
};

// Chooses the overload that takes the node's arguments, and fills in its defaults. With `inFloat64`, every float dtype
// among them becomes float64. Throws EagerError.
BoundCall bindCall(const Node& node, const TensorsByName& tensors, bool inFloat64);

}  // namespace tensift
