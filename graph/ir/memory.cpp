#include "graph/ir/memory.h"

#include <algorithm>
#include <cmath>

#include "support/random.h"

namespace tensift {
namespace {

// Stored graphs depend on every bit of this, which is why it uses no transcendental function.
Cell seededCell(const Input& input, Random& random) {
  const DType dtype = input.type.dtype;
  if (!input.specials.empty() && random.below(4) == 0) return random.pick(input.specials);
  if (input.range) {
    const auto [low, high] = *input.range;
    const double value = low + random.unit() * (high - low);
    return isFloat(dtype) ? realCell(roundTo(dtype, value)) : static_cast<Cell>(std::floor(value));
  }
  if (dtype == DType::Bool) return random.below(2);
  if (!isFloat(dtype)) return random.between(info(dtype).lowest == 0 ? 0 : -9, 9);
  // A bell curve of variance 1 in steps of 0.001, so that literals stay short.
  int64_t thousandths = 0;
  for (int term = 0; term < 3; ++term) thousandths += random.between(-1000, 1000);
  return realCell(roundTo(dtype, static_cast<double>(thousandths) / 1000));
}

void fill(Tensor& storage, const Input& owner) {
  if (owner.values) {
    const auto positions = storagePositions(owner.type.shape, owner.layoutStrides(), owner.offset);
    const size_t width = cellsPerElement(owner.type.dtype);
    for (size_t i = 0; i < owner.values->size(); ++i) {
      storage.cells[(positions[i / width] * width) + (i % width)] = (*owner.values)[i];
    }
    return;
  }
  Random random(owner.seed);
  for (Cell& cell : storage.cells) cell = seededCell(owner, random);
}

}  // namespace

int64_t storageExtent(const Input& input) {
  if (elementCount(input.type.shape) == 0) return input.offset;
  const Shape strides = input.layoutStrides();
  int64_t last = input.offset;
  for (size_t d = 0; d < strides.size(); ++d) last += (input.type.shape[d] - 1) * strides[d];
  return last + 1;
}

InputMemory materialize(const std::vector<Input>& inputs) {
  InputMemory memory;
  std::vector<const Input*> owners;
  for (const Input& input : inputs) {
    if (input.shares.empty()) {
      memory.storageOf.push_back(owners.size());
      memory.storages.push_back({{input.type.dtype, {0}}, {}});
      owners.push_back(&input);
    } else {
      const size_t owner = std::ranges::find(inputs, input.shares, &Input::name) - inputs.begin();
      memory.storageOf.push_back(memory.storageOf.at(owner));
    }
    int64_t& size = memory.storages[memory.storageOf.back()].type.shape[0];
    size = std::max(size, storageExtent(input));
  }
  for (size_t s = 0; s < owners.size(); ++s) {
    memory.storages[s].cells.resize(memory.storages[s].type.cellCount());
    fill(memory.storages[s], *owners[s]);
  }
  return memory;
}

Tensor readInput(const Input& input, const Tensor& storage) {
  const auto positions = storagePositions(input.type.shape, input.layoutStrides(), input.offset);
  return {input.type, elementsAt(input.type.dtype, storage.cells, positions)};
}

}  // namespace tensift
