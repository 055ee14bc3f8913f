#include "fuzz/generate/sequence.h"

#include <algorithm>
#include "fuzz/generate/function_calls.h"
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
  if (builder.random().chance(builder.swarm().functionCalls))
    return growFunctionCall(builder, pickPrimary(builder)).has_value();
  const std::vector<std::string_view> names = splitAt(group.names, ' ');
  const Operator& op = *findOperator(builder.random().pick(names));
  if (builder.swarm().filter->excluded.contains(op.name)) return false;
  for (int tries = 0; tries < kPrimariesPerOperator; ++tries) {
    const std::string primary = pickPrimary(builder);
    if (group.grow != nullptr ? group.grow(builder, op, primary) : growFrom(builder, op, primary, group.form))
      return true;
  }
  return false;
}

}  // namespace

std::vector<std::span<const Operator>> rowsNamed(std::string_view names) {
  std::vector<std::span<const Operator>> rows;
  for (const std::string_view name : splitAt(names, ' ')) rows.emplace_back(findOperator(name), 1);
  return rows;
}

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

SwarmConfig swarmAround(const Graph& graph, const Generation& generation) {
  SwarmConfig swarm{.families = rowsNamed(kEveryday), .reuse = 0.8, .filter = &generation.filter, .isOrdinary = true};
  for (const Node& node : graph.nodes) {
    if (const Operator* op = findOperator(node.op)) swarm.families.insert(swarm.families.end(), 2, {op, 1});
  }
  for (const Input& input : graph.inputs) {
    std::ranges::copy_if(input.type.shape, std::back_inserter(swarm.extents), [](int64_t size) { return size > 1; });
    swarm.isLarge |= elementCount(input.type.shape) > kSmallTensor / 2;
  }
  if (swarm.extents.empty()) swarm.extents = {2, 3};
  if (!graph.inputs.empty()) swarm.dtypes = {graph.inputs.front().type.dtype};
  swarm.inPlace = graph.mutates() ? 0.3 : 0;
  swarm.gradients = graph.backward ? 0.9 : 0;
  return swarm;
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

std::string addNode(ProgramBuilder& builder, const std::string& op, const std::vector<Arg>& args) {
  Node node{{}, op, {}};
  for (const Arg& arg : args) node.args.push_back({"", arg});
  const ProgramBuilder::Results results = builder.adopt(std::move(node));
  return results ? results->front() : "";
}

std::string addStep(ProgramBuilder& builder, const std::string& op, const std::string& value, std::vector<Arg> more) {
  more.insert(more.begin(), {Ref{value}});
  return value.empty() ? "" : addNode(builder, op, more);
}

void growSequence(ProgramBuilder& builder, std::span<const OperatorGroup> groups) {
  Random& random = builder.random();
  const SwarmConfig& swarm = builder.swarm();
  TensorType type = sampleType(random, swarm);
  for (int tries = 0; tries < 3 && type.rank() < 2; ++tries) type = sampleType(random, swarm);
  for (int64_t inputs = builder.operands().empty() ? random.between(1, 3) : 0; inputs > 0; --inputs)
    builder.addInput(sampleInput(random, swarm, type));

  std::vector<double> bounds;
  for (const OperatorGroup& group : groups)
    bounds.push_back((bounds.empty() ? 0 : bounds.back()) + (group.weight * random.oneOf({0.4, 1.0, 1.0, 2.0})));
  for (int failures = 0; !builder.isFull() && failures < kFailuresInARow;) {
    const size_t group = std::ranges::upper_bound(bounds, random.unit() * bounds.back()) - bounds.begin();
    failures = growOne(builder, groups[group]) ? 0 : failures + 1;
  }
}

void dropResultsOfWrites(Graph& graph, Random& random) {
  for (const Node& node : graph.nodes) {
    const bool mayGo =
        node.mutates() && std::ranges::count(graph.outputs, node.results.front()) < std::ssize(graph.outputs);
    if (mayGo && random.chance(0.8)) std::erase(graph.outputs, node.results.front());
  }
}

}  // namespace tensift
