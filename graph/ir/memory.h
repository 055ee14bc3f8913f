#pragma once

#include "graph/ir/graph.h"

namespace tensift {

// The inputs of one call as they lie in memory. The oracle, the compiler and the emitter all start from this.
struct InputMemory {
  // Flat tensors. Input i views storages[storageOf[i]] with its own shape, strides and offset.
  std::vector<Tensor> storages;
  std::vector<size_t> storageOf;
};

InputMemory materialize(const std::vector<Input>& inputs);

// The elements of storage that an input needs.
int64_t storageExtent(const Input& input);

// What `input` sees in its storage, in row-major order.
Tensor readInput(const Input& input, const Tensor& storage);

}  // namespace tensift
