// One operator or function call at odd arguments. Successive positions go through all pairs of an operator and a dtype,
// in a scattered order.

#include "fuzz/generate/function_calls.h"
#include "fuzz/generate/grow.h"
#include "fuzz/generate/inputs.h"
#include "fuzz/generate/invalid_arguments.h"
#include "fuzz/generate/settings.h"
#include "fuzz/generators/generator.h"

namespace tensift {
namespace {

// Of one pair, for a campaign to choose from.
constexpr uint64_t kVariants = 4;
// A prime, so that steps of this length meet every pair of a sweep once.
constexpr uint64_t kSweepStride = 1'000'003;
// Function calls are as varied as a family of operators, and get the share of one.
constexpr size_t kOperatorsPerSweptCall = 24;
// Many invalid calls get through a compiler, and each is a bug of low priority that costs a triage.
constexpr double kShareOutOfDomain = 0.08;
constexpr auto kSweptDTypes = [] {
  using enum DType;
  return std::array{F32, Bool, U8, I8, I16, I32, I64, F16, BF16, F32, F64, C64, U16, U64, F8E4M3};
}();

// Null stands for a function call.
std::vector<const Operator*> sweptRows(const GeneratorFilter& filter) {
  std::vector<const Operator*> rows;
  for (const Operator& row : catalogue()) {
    if (!filter.excluded.contains(row.name)) rows.push_back(&row);
  }
  if (filter.allowsFunctionCalls()) rows.resize(rows.size() + 1 + (rows.size() / kOperatorsPerSweptCall));
  return rows;
}

}  // namespace

std::optional<Graph> sweepProgram(const Generation& generation) {
  Random& random = generation.random;
  const GeneratorFilter& filter = generation.filter;
  const uint64_t position = generation.position / kVariants;
  const std::vector<const Operator*> rows = sweptRows(filter);
  const std::span<const DType> dtypes = filter.dtypes.empty() ? kSweptDTypes : std::span<const DType>(filter.dtypes);
  const uint64_t pair = position % (rows.size() * dtypes.size()) * kSweepStride % (rows.size() * dtypes.size());
  const Operator* op = rows[pair / dtypes.size()];
  const DType dtype = dtypes[pair % dtypes.size()];
  const bool isOutOfDomain = op != nullptr && !admits(op->domain, dtype);
  if (isOutOfDomain && !random.chance(kShareOutOfDomain)) return std::nullopt;

  // Few kinds of settings, since only programs with the same can share a graph.
  Graph settings;
  settings.backward = op != nullptr && isFloat(dtype) && random.chance(0.3);
  if (random.chance(0.1)) settings.options.push_back({"dynamic", {true}});
  SwarmConfig swarm = sampleSwarm(random, settings, filter);
  swarm.dtypes = {dtype};
  swarm.mixedDTypes = random.oneOf({0.0, 0.0, 1.0});
  swarm.edgeValues = random.oneOf({0.0, 0.6, 1.0});
  swarm.oddLayouts = random.oneOf({0.0, 1.0});
  swarm.emptyExtents = random.chance(0.1) ? 0.3 : 0;
  swarm.gradients = settings.backward ? 0.9 : 0;
  ProgramBuilder builder(random, swarm, settings, generation.onTrial, 2);
  const auto growCall = [&] {
    return growFunctionCall(builder, builder.addInput(sampleInput(random, swarm, sampleType(random, swarm))));
  };
  if (!(op == nullptr ? growCall() : growOnNewInput(builder, *op))) return std::nullopt;
  Graph graph = builder.finish({});
  shareRandomNumbers(graph);
  if (isOutOfDomain) return withRejectedDType(std::move(graph), dtype, generation.onTrial);
  if (random.chance(kInvalidRate)) injectInvalidArgument(graph, random, generation.onTrial);
  return graph;
}

}  // namespace tensift
