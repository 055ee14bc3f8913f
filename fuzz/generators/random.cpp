// Any operators of the catalogue, one after another, under the leanings of a swarm.

#include "fuzz/generators/random.h"

#include "corpus/seeds.h"
#include "fuzz/generate/grow.h"
#include "fuzz/generate/inputs.h"
#include "fuzz/generate/invalid_arguments.h"
#include "fuzz/generate/settings.h"
#include "fuzz/mutate/mutators.h"
#include "graph/ir/edit.h"
#include "support/error.h"

namespace tensift {
namespace {

constexpr double kBlockRate = 0.15;
// The same few assertions come up again and again.
constexpr double kEagerBugRate = 0.1;
constexpr size_t kTriesPerOperator = 30;
constexpr int kTriesPerProgram = 300;

// With other sizes, and with the swarm's dtype, layouts and values.
Graph varied(Graph block, Random& random, const SwarmConfig& swarm) {
  for (int changes = 0; changes < 2; ++changes) {
    const Shape shape = random.pick(block.inputs).type.shape;
    if (shape.empty()) continue;
    const int64_t from = random.pick(shape);
    const int64_t to = std::min(sampleExtent(random, swarm), (2 * from) + 1);
    for (Input& input : block.inputs) replaceExtent(input, from, to);
  }
  const DType dtype = sampleDType(random, swarm, Domain::Float);
  for (Input& input : block.inputs) {
    if (!isFloat(input.type.dtype) || input.isNumber) continue;
    Input fresh =
        sampleInput(random, swarm, {dtype, input.type.shape}, input.range ? Content::Positive : Content::Like);
    fresh.name = input.name;
    input = std::move(fresh);
  }
  return block;
}

// As it is, so that a compiler's pattern fires, or with one change, so that it nearly does.
void startFromBlock(ProgramBuilder& builder, size_t operators) {
  Random& random = builder.random();
  const Graph& block = random.pick(modelBlocks());
  if (block.nodes.size() > operators) return;
  const Graph source = varied(block, random, builder.swarm());
  const Mutator& mutator = random.pick(mutators());
  replayWith(builder, source, mutator.atNode != nullptr && random.chance(0.7) ? mutator.atNode : nullptr);
}

Graph sampleProgram(Random& random, size_t operators, const TrialHook& onTrial, const GeneratorFilter& filter) {
  const Graph settings = sampleSettings(random);
  ProgramBuilder builder(random, sampleSwarm(random, settings, filter), settings, onTrial, operators);
  if (!filter.namesOperators && random.chance(kBlockRate)) startFromBlock(builder, operators);
  for (size_t tries = 0; !builder.isFull(); ++tries) {
    if (tries > kTriesPerOperator * (builder.nodeCount() + 1)) throw EagerError("no operator fits");
    growSomewhere(builder);
  }
  if (builder.eagerBug() && random.chance(kEagerBugRate)) return *builder.eagerBug();
  // A value that is used and returned as well keeps a compiler from fusing it away.
  std::vector<std::string> outputs;
  if (random.chance(0.25)) outputs.push_back(random.pick(builder.operands()).name);
  Graph graph = builder.finish(std::move(outputs));
  if (random.chance(0.8)) shareRandomNumbers(graph);
  if (random.chance(kInvalidRate)) injectInvalidArgument(graph, random, onTrial);
  return graph;
}

}  // namespace

const std::vector<Graph>& modelBlocks() {
  static const auto kBlocks = embeddedGraphs("corpus/blocks/");
  return kBlocks;
}

Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial, const GeneratorFilter& filter) {
  for (int tries = 0; tries < kTriesPerProgram; ++tries) {
    try {
      if (Graph graph = sampleProgram(random, operators, onTrial, filter); filter.admits(graph)) return graph;
    } catch (const EagerError&) {
      continue;
    }
  }
  throw InputError("eager accepts no program of just these operators and dtypes; allow more of either");
}

std::optional<Graph> randomProgram(const Generation& generation) {
  const size_t operators = generation.operators ? *generation.operators : generation.random.between(1, 10);
  return generateProgram(generation.random, operators, generation.onTrial, generation.filter);
}

}  // namespace tensift
