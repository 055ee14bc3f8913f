#include "fuzz/generator.h"

#include <algorithm>

#include "fuzz/function_calls.h"
#include "fuzz/inputs.h"
#include "fuzz/mutators.h"
#include "fuzz/roles.h"
#include "fuzz/settings.h"
#include "fuzz/spoil.h"
#include "graph/edit.h"
#include "graph/text.h"
#include "support/embedded.h"

namespace tensift {
namespace {

constexpr double kBlockRate = 0.15;
constexpr double kSpoilRate = 0.03;
// The same few assertions come up again and again.
constexpr double kEagerBugRate = 0.1;
constexpr int kOperatorsBeforeNewLead = 4;

// With other sizes, and with the policy's dtype, layouts and values.
Graph varied(Graph block, Random& random, const Policy& policy) {
  for (int changes = 0; changes < 2; ++changes) {
    const Shape shape = random.pick(block.inputs).type.shape;
    if (shape.empty()) continue;
    const int64_t from = random.pick(shape);
    const int64_t to = std::min(sampleExtent(random, policy), (2 * from) + 1);
    for (Input& input : block.inputs) replaceExtent(input, from, to);
  }
  const DType dtype = sampleDType(random, policy, Domain::Float);
  for (Input& input : block.inputs) {
    if (!isFloat(input.type.dtype) || input.isNumber) continue;
    Input fresh =
        sampleInput(random, policy, {dtype, input.type.shape}, input.range ? Content::Positive : Content::Like);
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
  const Graph source = varied(block, random, builder.policy());
  const Mutator& mutator = random.pick(mutators());
  replayWith(builder, source, mutator.atNode != nullptr && random.chance(0.7) ? mutator.atNode : nullptr);
}

Graph sampleProgram(Random& random, size_t operators, const TrialHook& onTrial) {
  const Graph settings = sampleSettings(random);
  ProgramBuilder builder(random, samplePolicy(random, settings), settings, onTrial, operators);
  if (random.chance(kBlockRate)) startFromBlock(builder, operators);
  while (!builder.isFull()) growSomewhere(builder);
  if (builder.eagerBug() && random.chance(kEagerBugRate)) return *builder.eagerBug();
  // A value that is used and returned as well keeps a compiler from fusing it away.
  std::vector<std::string> outputs;
  if (random.chance(0.25)) outputs.push_back(random.pick(builder.operands()).name);
  Graph graph = builder.finish(std::move(outputs));
  if (random.chance(0.8)) shareRandomNumbers(graph);
  if (random.chance(kSpoilRate)) spoil(graph, random);
  return graph;
}

}  // namespace

const std::vector<Graph>& modelBlocks() {
  static const auto kBlocks = [] {
    std::vector<Graph> blocks;
    for (const auto& [path, content] : embeddedFiles()) {
      if (path.starts_with("fuzz/blocks/")) blocks.push_back(parseGraph(content));
    }
    return blocks;
  }();
  return kBlocks;
}

void growSomewhere(ProgramBuilder& builder) {
  Random& random = builder.random();
  const Policy& policy = builder.policy();
  const std::vector<Operand>& operands = builder.operands();
  if (!operands.empty()) {
    const Operand lead = random.chance(policy.chaining) ? operands.back() : random.pick(operands);
    if (random.chance(policy.functionCalls) && growFunctionCall(builder, lead.name)) return;
    if (lead.type.sparse && builder.grow(lead.name)) return;
    for (int tries = 0; tries < kOperatorsBeforeNewLead; ++tries) {
      if (builder.grow(policy.pickOperator(random), lead.name)) return;
    }
    // Few operators take these, and a cast makes all the others available.
    if (isStorageOnly(lead.type.dtype) && builder.grow(*findOperator("to"), lead.name)) return;
    if (random.chance(0.6) && builder.grow(lead.name)) return;
  }
  // Some policies have nothing but operators that no input can lead.
  const auto all = catalogue();
  const Operator& op = random.chance(0.1) ? random.pick(all) : policy.pickOperator(random);
  if (const std::optional<Input> lead = sampleLead(random, policy, op)) builder.grow(op, builder.addInput(*lead));
}

Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial) {
  try {
    return sampleProgram(random, operators, onTrial);
  } catch (const EagerError&) {
    return generateProgram(random, operators, onTrial);
  }
}

}  // namespace tensift
