#include "fuzz/generate/swarm_config.h"

#include <algorithm>
#include <array>

#include "compiler/compiler.h"

namespace tensift {
namespace {

struct FamilyShare {
  std::string_view name;
  // Highest for what Inductor fuses, and lowest for what it leaves to eager or the judge cannot compare.
  int weight;
  bool suitsFunctions = false;
};

constexpr auto kShares = std::to_array<FamilyShare>({
    {"arithmetic", 16, true},
    {"transcendental", 4, true},
    {"special", 3},
    {"activation", 6, true},
    {"logic", 6, true},
    {"conversion", 5},
    {"foreach", 1},
    {"reduction", 9, true},
    {"scan", 3, true},
    {"sort", 3},
    {"view", 12},
    {"copy", 7, true},
    {"indexing", 8},
    {"creation", 3},
    {"random", 1},
    {"sparse", 1},
    {"convolution", 3},
    {"pooling", 3},
    {"resampling", 4},
    {"norm", 3},
    {"loss", 3},
    {"product", 6, true},
    {"linalg", 2},
    {"fft", 1},
});

constexpr size_t kUsualFamilyEntries = 192;
constexpr double kSwarmRate = 0.2;
// What compilers have laws for, by which one operator cancels, absorbs or stands in for another.
constexpr auto kRewritten =
    std::to_array<std::string_view>({"add", "sub", "mul", "div", "neg", "pow", "to", "where", "cat", "split", "narrow",
                                     "permute", "reshape", "expand", "sum", "cumsum", "sort", "matmul"});

using Rows = std::span<const Operator>;

Rows rowsOf(const FamilyShare& share) {
  static const auto kRows = [] {
    std::array<Rows, kShares.size()> rows;
    for (const Operator& op : catalogue()) {
      Rows& span = rows.at(std::ranges::find(kShares, op.family, &FamilyShare::name) - kShares.begin());
      span = {span.empty() ? &op : span.data(), span.size() + 1};
    }
    return rows;
  }();
  return kRows[&share - kShares.data()];
}

const std::vector<Rows>& rowsWithRules() {
  static const auto kRows = [] {
    std::vector<Rows> rows;
    for (const Operator& op : catalogue()) {
      if (compiler::hasRuleFor(op.name)) rows.insert(rows.end(), 2, {&op, 1});
    }
    return rows;
  }();
  return kRows;
}

std::vector<Rows> rowsLeftBy(const GeneratorFilter& filter) {
  std::vector<Rows> rows;
  for (const Operator& op : catalogue()) {
    if (!filter.excluded.contains(op.name)) rows.emplace_back(&op, 1);
  }
  return rows;
}

DType sampleLeadingDType(Random& random, bool isReal) {
  using enum DType;
  const double draw = random.unit();
  if (draw < 0.52) return F32;
  if (draw < 0.72) return random.oneOf({F16, BF16, F64});
  if (draw < 0.92) return random.oneOf({Bool, U8, I8, I16, I32, I64, I64});
  if (draw < 0.97 && !isReal) return random.oneOf({C64, C64, C128});
  return random.oneOf({F8E4M3, F8E5M2, F8E4M3, F8E5M2, U16, U32, U64});
}

// Rewrites and merges start from the same few operators on the same few values, and their rules differ by dtype.
void narrowToFewOperators(SwarmConfig& swarm, Random& random, const Graph& graph) {
  std::vector<Rows> few;
  for (int64_t count = random.between(1, 3); count > 0; --count) {
    const Operator* op = random.chance(0.7) ? findOperator(random.pick(kRewritten)) : &swarm.pickOperator(random);
    few.emplace_back(op, 1);
  }
  swarm.families = std::move(few);
  swarm.reuse = 0.9;
  using enum DType;
  if (swarm.filter->dtypes.empty() && !graph.backward && !graph.autocast && random.chance(0.4))
    swarm.dtypes = {random.oneOf({U8, I8, I16, I32, I64})};
}

}  // namespace

const Operator& SwarmConfig::pickOperator(Random& random) const { return random.pick(random.pick(families)); }

SwarmConfig sampleSwarm(Random& random, const Graph& graph, const GeneratorFilter& filter) {
  SwarmConfig swarm;
  swarm.filter = &filter;
  swarm.families.reserve(kUsualFamilyEntries);
  const bool isNarrow = random.chance(0.5);
  while (swarm.families.empty()) {
    for (const FamilyShare& share : kShares) {
      const int boost = isNarrow ? random.oneOf({0, 0, 0, 1, 5}) : 1;
      swarm.families.insert(swarm.families.end(), static_cast<size_t>(share.weight) * boost, rowsOf(share));
    }
  }
  // The operators of the in-tree compiler are also the ones that models are mostly made of, and that fuse.
  if (random.chance(0.3)) {
    if (random.chance(0.7)) swarm.families.clear();
    swarm.families.insert(swarm.families.end(), rowsWithRules().begin(), rowsWithRules().end());
  }
  if (filter.keepsToRules) swarm.families = rowsWithRules();
  if (filter.namesOperators) swarm.families = rowsLeftBy(filter);
  const auto sometimes = [&](double share, double chance) { return random.chance(share) ? chance : 0; };
  if (filter.dtypes.empty()) {
    do {
      swarm.dtypes.assign(4, sampleLeadingDType(random, filter.keepsToRules));
    } while ((graph.backward || graph.autocast) && !isFloat(swarm.dtypes[0]));
    swarm.dtypes.push_back(sampleLeadingDType(random, filter.keepsToRules));
  } else {
    swarm.dtypes.assign(4, random.pick(filter.dtypes));
    swarm.dtypes.push_back(random.pick(filter.dtypes));
  }
  swarm.mixedDTypes = sometimes(0.3, 0.4);

  swarm.chaining = random.oneOf({0.4, 0.75, 0.95});
  swarm.reuse = random.oneOf({0.3, 0.6, 0.9});
  if (!filter.namesOperators && random.chance(kSwarmRate)) narrowToFewOperators(swarm, random, graph);
  swarm.inPlace = sometimes(graph.mutates() ? 0.8 : 0.16, 0.45);
  swarm.outForms = sometimes(0.05, 0.4);
  // A custom operator has no formula for its gradient, and autocast would reach into its body in eager only.
  swarm.functionCalls = sometimes(graph.autocast || graph.backward ? 0 : filter.namesOperators ? 0.8 : 0.06, 0.3);

  swarm.oddLayouts = sometimes(0.35, 0.5);
  swarm.sharedInputs = sometimes(swarm.inPlace > 0 ? 0.3 : 0.02, 0.5);
  swarm.edgeValues = sometimes(0.3, 0.6);
  swarm.emptyExtents = sometimes(0.04, 0.2);
  swarm.dynamicDims = sometimes(graph.furtherCalls.empty() ? 0.04 : 0.5, 0.6);
  swarm.numberInputs = sometimes(graph.furtherCalls.empty() ? 0.03 : 0.6, 0.6);
  swarm.gradients = graph.backward ? 0.8 : sometimes(graph.gradMode == GradMode::Enabled ? 0.03 : 0.5, 0.5);
  const auto isLarge = [](const Input& input) { return elementCount(input.type.shape) > kSmallTensor; };
  swarm.isLarge = graph.inputs.empty() ? random.chance(0.025) : std::ranges::any_of(graph.inputs, isLarge);
  return swarm;
}

SwarmConfig functionSwarm(const SwarmConfig& outer) {
  SwarmConfig swarm{.families = {},
                    .dtypes = outer.dtypes,
                    .isLarge = outer.isLarge,
                    .filter = outer.filter,
                    .extents = outer.extents,
                    .isOrdinary = outer.isOrdinary,
                    .isExact = outer.isExact};
  if (outer.filter->namesOperators || outer.isOrdinary) {
    swarm.families = outer.families;
    return swarm;
  }
  for (const FamilyShare& share : kShares) {
    if (share.suitsFunctions) swarm.families.insert(swarm.families.end(), share.weight, rowsOf(share));
  }
  return swarm;
}

}  // namespace tensift
