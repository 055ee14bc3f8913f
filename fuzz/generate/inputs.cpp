#include "fuzz/generate/inputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tensift {
namespace {

constexpr int64_t kMaxLiteralElements = 24;
// They are spelled out. A larger input keeps its seeded values, which the judge allows to round.
constexpr int64_t kMaxWholeNumbers = 128;

// The dimensions from the fastest in memory to the slowest.
Shape sampleDimOrder(Random& random, int64_t rank) {
  Shape order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (rank >= 4 && random.chance(0.6)) {
    // Channels last.
    std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  } else if (random.chance(0.7)) {
    random.shuffle(order);
  }
  return order;
}

// Transposed, sliced with a step or to a part, or expanded.
Shape sampleStrides(Random& random, const Shape& shape, bool isDense) {
  Shape strides(shape.size());
  int64_t step = 1;
  for (const int64_t dim : sampleDimOrder(random, std::ssize(shape))) {
    if (!isDense && random.chance(0.2)) continue;
    strides[dim] = step * (!isDense && random.chance(0.3) ? 2 : 1);
    step = strides[dim] * (std::max<int64_t>(shape[dim], 1) + (isDense ? 0 : random.below(2)));
  }
  return strides;
}

Cell sampleSpecial(Random& random, DType dtype) {
  const DTypeInfo& type = info(dtype);
  if (!isFloat(dtype)) {
    const Cell highest = type.bits < 64 ? static_cast<Cell>(type.highest) : INT64_MAX;
    const Cell lowest = type.lowest < 0 ? -highest - 1 : 0;
    return random.oneOf<Cell>({0, 1, lowest < 0 ? -1 : 2, lowest, highest, highest - 1, lowest + 1});
  }
  const double denormal = std::ldexp(1.0, type.minExponent - type.precision + 1);
  const double smallest = std::ldexp(1.0, type.minExponent);
  const double infinity = INFINITY;
  const auto value = random.oneOf<double>({NAN, NAN, NAN, infinity, -infinity, 0.0, 0.0, -0.0, -0.0, 1, -1, 0.1,
                                           denormal, -denormal, smallest, type.highest, type.lowest, 100, -100});
  // The largest numbers overflow in whatever adds them up, after which there is nothing left to compare.
  if (std::abs(value) == type.highest && random.chance(0.8)) return sampleSpecial(random, dtype);
  return realCell(roundTo(dtype, value));
}

// Few distinct values, so that ties and exact cancellations occur.
std::vector<Cell> sampleTies(Random& random, const TensorType& type) {
  std::vector<Cell> cells(type.cellCount());
  for (Cell& cell : cells) {
    cell = isFloat(type.dtype) ? realCell(random.oneOf({0.0, -0.0, 1.0, -1.0, 0.5, -1.5, 2.0, 2.5, 3.0, -3.0}))
                               : random.between(info(type.dtype).lowest < 0 ? -1 : 0, 2);
  }
  return cells;
}

template <typename ValueAt>
void fill(Input& input, const ValueAt& valueAt) {
  const DType dtype = input.type.dtype;
  std::vector<Cell>& cells = input.values.emplace(input.type.cellCount());
  for (int64_t i = 0; i < elementCount(input.type.shape); ++i) {
    const double value = std::clamp(valueAt(i), info(dtype).lowest, info(dtype).highest);
    cells[i * cellsPerElement(dtype)] = isFloat(dtype) ? realCell(roundTo(dtype, value)) : static_cast<Cell>(value);
  }
}

void addContent(Random& random, Input& input, Content content) {
  const bool isReal = isFloat(input.type.dtype);
  const int64_t side = input.type.shape.empty() ? 1 : input.type.shape.back();
  double last = -3;
  switch (content) {
    case Content::Positive: input.range = {isReal ? 0.5 : 1, 5}; break;
    case Content::Probability: input.range = {isReal ? 0.02 : 0, isReal ? 0.98 : 2}; break;
    case Content::Sign: return fill(input, [&](int64_t) { return random.oneOf({-1.0, 1.0}); });
    case Content::Ascending: return fill(input, [&](int64_t) { return last += random.oneOf({0.0, 0.5, 1.0, 1.25}); });
    case Content::PositiveDefinite:
      // Symmetric, with a diagonal that outweighs the rest of its row.
      return fill(input, [&](int64_t i) {
        const int64_t row = i / side % side;
        const int64_t column = i % side;
        return row == column ? static_cast<double>(side) + random.unit()
                             : static_cast<double>(((row * column) + input.seed) % 7) / 8 - 0.375;
      });
    default: break;
  }
}

}  // namespace

void addOddLayout(Random& random, Input& input) {
  // Literal values need a place each.
  input.strides = sampleStrides(random, input.type.shape, input.values || random.chance(0.5));
  input.offset = random.oneOf({0, 0, 0, 1, 3});
}

Shape channelsLastStrides(Shape shape) {
  std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  Shape strides = contiguousStrides(shape);
  std::rotate(strides.begin() + 1, strides.end() - 1, strides.end());
  return strides;
}

void addOrdinaryValues(Random& random, Input& input, OrdinaryValues kind) {
  using enum OrdinaryValues;
  const DTypeInfo& type = info(input.type.dtype);
  const bool isReal = isFloat(type.dtype);
  const bool fitsLiterals = elementCount(input.type.shape) <= kMaxWholeNumbers && !input.strides;
  if (kind == Tenths && isReal && fitsLiterals) {
    fill(input, [&](int64_t) { return static_cast<double>(random.oneOf({1, 1, 2, 3, 5, 7, 10, 20, -1, -10})) / 10; });
  } else if (kind == Whole && fitsLiterals) {
    fill(input, [&](int64_t) { return static_cast<double>(random.between(-3, 3)); });
  } else if (kind == Negative && type.lowest < 0) {
    input.range = {isReal ? -3 : -100, isReal ? -0.1 : 0};
  } else {
    input.range = {isReal ? 0.1 : 1, isReal ? 3 : 100};
  }
}

void addEdgeValues(Random& random, Input& input) {
  const DTypeInfo& type = info(input.type.dtype);
  const double draw = random.unit();
  if (draw < 0.25 && elementCount(input.type.shape) <= kMaxLiteralElements) {
    input.values = sampleTies(random, input.type);
  } else if (draw < 0.4) {
    const double reach = isFloat(type.dtype) ? random.oneOf({0.01, 10.0, 100.0}) : 0x1p62;
    input.range = {std::max(-reach, type.lowest), std::min(reach, type.highest)};
  } else {
    input.specials.resize(random.between(1, 3));
    for (Cell& cell : input.specials) cell = sampleSpecial(random, type.dtype);
  }
}

int64_t sampleExtent(Random& random, const SwarmConfig& swarm) {
  if (!swarm.extents.empty()) return random.pick(swarm.extents);
  if (random.chance(swarm.emptyExtents)) return 0;
  // Where Inductor starts to tile, to sum in chunks and to use threads.
  if (swarm.isLarge && random.chance(0.5)) return random.oneOf({63, 64, 65, 127, 128, 129, 257, 513, 1025, 4097, 8200});
  // Around the widths of vector registers.
  if (random.chance(0.18)) return random.oneOf({7, 8, 9, 15, 16, 17, 18, 31, 32, 33, 65});
  return random.oneOf({1, 2, 2, 3, 3, 4, 4, 5, 6});
}

DType sampleOtherDType(Random& random, const GeneratorFilter& filter) {
  if (!filter.dtypes.empty()) return random.pick(filter.dtypes);
  const auto all = allDTypes();
  DType dtype = random.pick(all).dtype;
  while (dtype == DType::C32 || ((isStorageOnly(dtype) || isComplex(dtype)) && random.chance(0.7)))
    dtype = random.pick(all).dtype;
  return dtype;
}

DType sampleDType(Random& random, const SwarmConfig& swarm, Domain domain) {
  DType dtype = random.pick(swarm.dtypes);
  const bool isFiltered = std::ranges::any_of(swarm.filter->dtypes, [&](DType one) { return admits(domain, one); });
  if (domain == Domain::Float && !isFloat(dtype) && !isFiltered) return DType::F32;
  while (!admits(domain, dtype)) dtype = sampleOtherDType(random, isFiltered ? *swarm.filter : kNoFilter);
  return dtype;
}

TensorType sampleType(Random& random, const SwarmConfig& swarm) {
  TensorType type{sampleDType(random, swarm), Shape(random.oneOf({0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4}))};
  for (int tries = 1;; ++tries) {
    for (int64_t& extent : type.shape) extent = sampleExtent(random, swarm);
    if (elementCount(type.shape) <= swarm.maxElements() / 2) break;
    // Extents to pick from may all be too large for that rank.
    if (!swarm.extents.empty() && tries % 4 == 0) type.shape.pop_back();
  }
  return type;
}

Arg sampleNumber(Random& random, const SwarmConfig& swarm, DType dtype) {
  if (swarm.isExact || (swarm.isOrdinary && !isFloat(dtype))) return {random.oneOf<int64_t>({-2, -1, 2, 2, 3, 5})};
  if (swarm.isOrdinary) return {random.oneOf({-1.0, 0.125, 0.5, 0.5, 1.5, 2.0, 3.0})};
  if (random.chance(swarm.edgeValues / 3)) {
    if (!isFloat(dtype))
      return {random.oneOf<int64_t>({127, -128, 255, 256, 32767, INT32_MAX, INT32_MIN, 1LL << 40, 31, 64})};
    return {random.oneOf<double>({NAN, INFINITY, -INFINITY, -0.0, 1e-40, 1e-8, 1e5, 1e30})};
  }
  if (random.chance(0.02)) return {random.chance(0.5)};
  if (random.chance(isFloat(dtype) ? 0.3 : 0.85)) return {random.oneOf<int64_t>({0, 1, 1, -1, 2, 2, 3, -2, 5})};
  return {random.oneOf({0.0, 1.0, 1.0, -1.0, 0.5, 0.5, 2.0, -0.5, -0.25, 0.1, 1.5, 3.0})};
}

Input sampleInput(Random& random, const SwarmConfig& swarm, TensorType type, Content content) {
  Input input{"", std::move(type), static_cast<uint64_t>(random.below(1000))};
  const Shape& shape = input.type.shape;
  const DType dtype = input.type.dtype;
  if (!shape.empty() && (content < Content::Ascending || content == Content::Mask) && random.chance(swarm.oddLayouts))
    addOddLayout(random, input);
  if (!shape.empty() && random.chance(swarm.dynamicDims)) input.dynamicDims = {random.below(shape.size())};
  input.requiresGrad = isFloat(dtype) && !isStorageOnly(dtype) && random.chance(swarm.gradients);
  if (dtype == DType::Bool) return input;
  addContent(random, input, content);
  if (swarm.isExact && content == Content::Like && isFloat(dtype) && !input.strides &&
      elementCount(shape) <= kMaxWholeNumbers)
    fill(input, [&](int64_t) { return static_cast<double>(random.between(-4, 4)); });
  if (content == Content::Like && random.chance(swarm.edgeValues)) addEdgeValues(random, input);
  return input;
}

Input sampleIndices(Random& random, Shape shape, int64_t bound, std::optional<int64_t> distinctAlong) {
  Input input{"", {DType::I64, std::move(shape)}, static_cast<uint64_t>(random.below(1000))};
  bound = std::max<int64_t>(bound, 1);
  if (!distinctAlong) {
    input.type.dtype = random.chance(0.1) ? DType::I32 : DType::I64;
    input.range = {static_cast<double>(random.chance(0.1) ? -bound : 0), static_cast<double>(bound)};
    return input;
  }
  Shape order(bound);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const bool isFlat = *distinctAlong < 0 || input.type.rank() == 0;
  const int64_t stride = isFlat ? 1 : contiguousStrides(input.type.shape)[*distinctAlong];
  const int64_t length = isFlat ? INT64_MAX : input.type.shape[*distinctAlong];
  fill(input, [&](int64_t i) { return static_cast<double>(order[((i / stride % length) + (i % stride)) % bound]); });
  return input;
}

}  // namespace tensift
