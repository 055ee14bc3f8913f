#include "fuzz/generator.h"

#include <algorithm>

#include "corpus/seeds.h"
#include "fuzz/function_calls.h"
#include "fuzz/inputs.h"
#include "fuzz/mutators.h"
#include "fuzz/roles.h"
#include "fuzz/settings.h"
#include "fuzz/spoil.h"
#include "graph/edit.h"
#include "support/error.h"

namespace tensift {
namespace {

constexpr double kBlockRate = 0.15;
constexpr double kSpoilRate = 0.03;
// The same few assertions come up again and again.
constexpr double kEagerBugRate = 0.1;
constexpr int kOperatorsBeforeNewLead = 4;
constexpr size_t kTriesPerOperator = 30;
constexpr int kTriesPerProgram = 300;
// A prime, so that steps of this length meet every pair of a sweep once.
constexpr uint64_t kSweepStride = 1'000'003;
// Function calls are as varied as a family of operators, and get the share of one.
constexpr size_t kOperatorsPerSweptCall = 24;
constexpr auto kSweptDTypes = [] {
  using enum DType;
  return std::array{F32, Bool, U8, I8, I16, I32, I64, F16, BF16, F32, F64, C64, U16, U64, F8E4M3};
}();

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

Graph sampleProgram(Random& random, size_t operators, const TrialHook& onTrial, const Aim& aim) {
  const Graph settings = sampleSettings(random);
  ProgramBuilder builder(random, samplePolicy(random, settings, aim), settings, onTrial, operators);
  if (!aim.namesOperators && random.chance(kBlockRate)) startFromBlock(builder, operators);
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
  if (random.chance(kSpoilRate)) spoil(graph, random);
  return graph;
}

// Null stands for a function call.
std::vector<const Operator*> sweptRows(const Aim& aim) {
  std::vector<const Operator*> rows;
  for (const Operator& row : catalogue()) {
    if (!aim.excluded.contains(row.name)) rows.push_back(&row);
  }
  if (aim.allowsFunctionCalls()) rows.resize(rows.size() + 1 + (rows.size() / kOperatorsPerSweptCall));
  return rows;
}

}  // namespace

const std::vector<Graph>& modelBlocks() {
  static const auto kBlocks = embeddedGraphs("fuzz/blocks/");
  return kBlocks;
}

ProgramBuilder::Results growOnNewInput(ProgramBuilder& builder, const Operator& op) {
  Random& random = builder.random();
  if (const std::optional<Input> lead = sampleLead(random, builder.policy(), op))
    return builder.grow(op, builder.addInput(*lead));
  const ProgramBuilder::Results sparse =
      growOnNewInput(builder, *findOperator(random.oneOf({"to_sparse", "to_sparse_csr"})));
  return sparse ? builder.grow(op, sparse->front()) : std::nullopt;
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

Graph generateProgram(Random& random, size_t operators, const TrialHook& onTrial, const Aim& aim) {
  for (int tries = 0; tries < kTriesPerProgram; ++tries) {
    try {
      if (Graph graph = sampleProgram(random, operators, onTrial, aim); aim.admits(graph)) return graph;
    } catch (const EagerError&) {
      continue;
    }
  }
  throw InputError("eager accepts no program of just these operators and dtypes; allow more of either");
}

std::optional<Graph> sweepProgram(uint64_t position, Random& random, const TrialHook& onTrial, const Aim& aim) {
  const std::vector<const Operator*> rows = sweptRows(aim);
  const std::span<const DType> dtypes = aim.dtypes.empty() ? kSweptDTypes : std::span<const DType>(aim.dtypes);
  const uint64_t pair = position % (rows.size() * dtypes.size()) * kSweepStride % (rows.size() * dtypes.size());
  const Operator* op = rows[pair / dtypes.size()];
  const DType dtype = dtypes[pair % dtypes.size()];
  if (op != nullptr && !admits(op->domain, dtype)) return std::nullopt;

  // Few kinds of settings, since only programs with the same can share a graph.
  Graph settings;
  settings.backward = op != nullptr && isFloat(dtype) && random.chance(0.3);
  // The compiler cannot look into a custom operator, so its sizes are most of what there is to get wrong.
  if (random.chance(op == nullptr ? 0.5 : 0.1)) settings.options.push_back({"dynamic", {true}});
  Policy policy = samplePolicy(random, settings, aim);
  policy.dtypes = {dtype};
  policy.edgeValues = random.oneOf({0.0, 0.6, 1.0});
  policy.oddLayouts = random.oneOf({0.0, 1.0});
  policy.emptyExtents = random.chance(0.1) ? 0.3 : 0;
  policy.gradients = settings.backward ? 0.9 : 0;
  try {
    ProgramBuilder builder(random, policy, settings, onTrial, 2);
    const auto growCall = [&] {
      return growFunctionCall(builder, builder.addInput(sampleInput(random, policy, sampleType(random, policy))));
    };
    if (!(op == nullptr ? growCall() : growOnNewInput(builder, *op))) return std::nullopt;
    Graph graph = builder.finish({});
    shareRandomNumbers(graph);
    if (random.chance(kSpoilRate)) spoil(graph, random);
    return aim.admits(graph) ? std::optional(std::move(graph)) : std::nullopt;
  } catch (const EagerError&) {
    return std::nullopt;
  }
}

}  // namespace tensift
