#include "fuzz/inputs.h"

#include <cmath>
#include <numeric>

namespace tensift {
namespace {

constexpr int64_t kMaxInputElements = 256;
constexpr int64_t kMaxLiteralElements = 24;

// The dimensions lie in memory in a shuffled order, some with gaps and some broadcast.
Shape sampleStrides(Random& random, const Shape& shape) {
  Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  Shape strides(shape.size());
  int64_t step = 1;
  for (const int64_t dim : order) {
    if (random.chance(0.1)) continue;
    strides[dim] = step * (random.chance(0.2) ? 2 : 1);
    step = strides[dim] * std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

// Few distinct values, so that ties and exact cancellations occur.
std::vector<Cell> sampleEdgeValues(Random& random, const TensorType& type) {
  const bool mayBeNonFinite = random.chance(0.4);
  std::vector<Cell> cells(elementCount(type.shape));
  for (Cell& cell : cells) {
    cell = random.between(type.dtype == DType::U8 ? 0 : -1, 2);
    if (!isFloat(type.dtype)) continue;
    cell = realCell(random.oneOf({0.0, -0.0, 1.0, -1.0, 0.5, -1.5, 2.0, 2.5, 3.0, -3.0}));
    if (mayBeNonFinite && random.chance(0.2)) cell = realCell(random.oneOf({NAN, INFINITY, -INFINITY}));
  }
  return cells;
}

}  // namespace

int64_t sampleExtent(Random& random) {
  if (random.chance(0.01)) return 0;
  // Around the widths of vector registers.
  if (random.chance(0.12)) return random.oneOf({7, 8, 9, 15, 16, 17, 18, 31, 32, 33});
  return random.oneOf({1, 2, 2, 3, 3, 4, 5, 6});
}

DType sampleDType(Random& random) {
  if (random.chance(0.55)) return DType::F32;
  const auto all = allDTypes();
  return random.pick(all).dtype;
}

TensorType sampleType(Random& random) {
  TensorType type{sampleDType(random), Shape(random.oneOf({0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4}))};
  do {
    for (int64_t& extent : type.shape) extent = sampleExtent(random);
  } while (elementCount(type.shape) > kMaxInputElements);
  return type;
}

Input sampleInput(Random& random, TensorType type) {
  Input input{"", std::move(type), static_cast<uint64_t>(random.below(1000))};
  const Shape& shape = input.type.shape;
  if (random.chance(0.15) && !shape.empty()) {
    input.strides = sampleStrides(random, shape);
    input.offset = random.oneOf({0, 0, 1, 3});
  }
  if (random.chance(0.05) && !shape.empty()) input.dynamicDims = {random.below(shape.size())};
  if (input.type.dtype == DType::Bool) return input;
  if (random.chance(0.15) && elementCount(shape) <= kMaxLiteralElements) {
    input.values = sampleEdgeValues(random, input.type);
  } else if (random.chance(0.1)) {
    input.range = {1, 5};
  }
  return input;
}

}  // namespace tensift
