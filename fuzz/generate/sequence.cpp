#include "fuzz/generate/sequence.h"

#include <algorithm>
#include "fuzz/generate/inputs.h"
#include "fuzz/generate/shape_patterns.h"

namespace tensift {
namespace {

constexpr int kPrimariesPerOperator = 3;
constexpr int kFailuresInARow = 40;
constexpr int64_t kRecentValues = 3;

std::string pickPrimary(ProgramBuilder& builder) {
  Random& random = builder.random();
  const std::vector<Operand>& operands = builder.operands();
  const auto pickOne = [&]() -> const Operand& {
    if (!random.chance(builder.swarm().chaining)) return random.pick(operands);
    return operands[operands.size() - 1 -
                    random.below(random.between(1, std::min(kRecentValues, std::ssize(operands))))];
  };
  // Little can go wrong behind a single number or a mask.
  const Operand& first = pickOne();
  return elementCount(first.type.shape) > 1 && first.type.dtype != DType::Bool ? first.name
                                                                               : random.pick(operands).name;
}

bool growOne(ProgramBuilder& builder, const OperatorGroup& group) {
  const std::vector<std::string_view> names = splitAt(group.names, ' ');
  const Operator& op = *findOperator(builder.random().pick(names));
  if (builder.swarm().filter->excluded.contains(op.name)) return false;
  for (int tries = 0; tries < kPrimariesPerOperator; ++tries) {
    if (growFrom(builder, op, pickPrimary(builder), group.form)) return true;
  }
  return false;
}

}  // namespace

SwarmConfig sequenceSwarm(const Generation& generation, std::span<const Shape> sizes,
                          std::initializer_list<DType> dtypes) {
  Random& random = generation.random;
  const std::vector<DType>& allowed = generation.filter.dtypes;
  const Shape& extents = random.pick(sizes);
  return {.families = {},
          .dtypes = {allowed.empty() ? random.oneOf(dtypes) : random.pick(allowed)},
          .chaining = random.oneOf({0.6, 0.8, 0.95}),
          .reuse = 0.85,
          .isLarge = std::ranges::max(extents) > 32,
          .filter = &generation.filter,
          .extents = extents,
          .isOrdinary = true};
}

ProgramBuilder::Results growFrom(ProgramBuilder& builder, const Operator& op, const std::string& value,
                                 ProgramBuilder::Form form) {
  if (op.primaryOperand() == nullptr || op.primaryOperand()->content != Content::Mask)
    return builder.grow(op, value, form);
  const ProgramBuilder::Results compared =
      builder.random().chance(0.5) ? builder.grow(*findOperator("gt"), value) : std::nullopt;
  const std::string mask = compared ? compared->front()
                                    : builder.addInput(sampleInput(builder.random(), builder.swarm(),
                                                                   {DType::Bool, builder.typeOf(value).shape}));
  return builder.adopt({{}, std::string(op.name), {{"", {Ref{mask}}}, {"", {Ref{value}}}}}, 2);
}

void growSequence(ProgramBuilder& builder, std::span<const OperatorGroup> groups) {
  Random& random = builder.random();
  const SwarmConfig& swarm = builder.swarm();
  TensorType type = sampleType(random, swarm);
  for (int tries = 0; tries < 3 && type.rank() < 2; ++tries) type = sampleType(random, swarm);
  for (int64_t inputs = random.between(1, 3); inputs > 0; --inputs) builder.addInput(sampleInput(random, swarm, type));

  std::vector<double> bounds;
  for (const OperatorGroup& group : groups)
    bounds.push_back((bounds.empty() ? 0 : bounds.back()) + (group.weight * random.oneOf({0.4, 1.0, 1.0, 2.0})));
  for (int failures = 0; !builder.isFull() && failures < kFailuresInARow;) {
    const size_t group = std::ranges::upper_bound(bounds, random.unit() * bounds.back()) - bounds.begin();
    failures = growOne(builder, groups[group]) ? 0 : failures + 1;
  }
}

}  // namespace tensift
