#include "fuzz/mutate/mutators.h"

#include <algorithm>

#include "fuzz/generate/function_calls.h"
#include "fuzz/generate/grow.h"
#include "fuzz/generate/inputs.h"
#include "fuzz/generate/sequence.h"
#include "fuzz/generate/settings.h"
#include "fuzz/generate/shape_patterns.h"
#include "fuzz/generators/random.h"

namespace tensift {
namespace {

constexpr size_t kMaxNodes = 16;
// A longer parent may still grow a little.
constexpr size_t kSpareNodes = 3;
constexpr size_t kMaxNodesOfLong = 48;
constexpr size_t kMaxSplicedNodes = 5;

// The catalogue lists like operators together.
const Operator& sampleNeighbour(Random& random, const Operator& op) {
  const auto all = catalogue();
  return all[std::clamp<int64_t>(&op - all.data() + random.oneOf({-2, -1, -1, 1, 1, 2}), 0, std::ssize(all) - 1)];
}

// Later users of `name` get what `grow` makes of it.
template <typename Grow>
void interpose(Replay& replay, const std::string& name, const Grow& grow) {
  if (const ProgramBuilder::Results inserted = grow(replay.resolve(name))) replay.redirect(name, inserted->front());
}

void insertAfter(Replay& replay, const Node& node) {
  replay.copy(node);
  interpose(replay, node.results.front(), [&](const std::string& primary) { return replay.builder.grow(primary); });
}

void insertBefore(Replay& replay, const Node& node) {
  if (const std::vector<std::string> operands = replay.tensorsOf(node); !operands.empty()) {
    interpose(replay, replay.builder.random().pick(operands),
              [&](const std::string& primary) { return replay.builder.grow(primary); });
  }
  replay.copy(node);
}

// The node alone gets what `change` makes of one of its operands.
template <typename Change>
void changeOperand(Replay& replay, const Node& node, const Change& change) {
  const std::vector<std::string> operands = replay.tensorsOf(node);
  if (operands.empty()) return replay.copy(node);
  const std::string& name = replay.builder.random().pick(operands);
  const std::string original = replay.resolve(name);
  interpose(replay, name, change);
  replay.copy(node);
  replay.redirect(name, original);
}

void permuteOperand(Replay& replay, const Node& node) {
  changeOperand(replay, node,
                [&](const std::string& value) { return replay.builder.grow(*findOperator("permute"), value); });
}

void broadcastOperand(Replay& replay, const Node& node) {
  changeOperand(replay, node, [&](const std::string& value) {
    const int64_t dim = replay.builder.random().below(replay.builder.typeOf(value).rank());
    return replay.builder.adopt(
        {{}, "narrow", {{"", {Ref{value}}}, {"", {dim}}, {"", {int64_t{0}}}, {"", {int64_t{1}}}}});
  });
}

void numberForTensor(Replay& replay, const Node& node) {
  ProgramBuilder& builder = replay.builder;
  Node changed = replay.resolved(node);
  const Operator* op = findOperator(node.op);
  for (size_t i = 0; op != nullptr && i < std::min(op->params.size(), changed.args.size()); ++i) {
    if (op->params[i].mayBeNumber)
      changed.args[i].arg = sampleNumber(builder.random(), builder.swarm(), builder.swarm().dtypes.front());
  }
  replay.settle(node, builder.adopt(std::move(changed)));
}

// Between producer and consumer. A mask becomes a comparison.
void computeOperand(Replay& replay, const Node& node) {
  ProgramBuilder& builder = replay.builder;
  changeOperand(replay, node, [&](const std::string& value) {
    const TensorType type = builder.typeOf(value);
    if (type.dtype == DType::Bool && !type.sparse) {
      const Operand other = builder.random().pick(builder.operands());
      if (other.type.shape == type.shape) return builder.grow(*findOperator("gt"), other.name);
    }
    return growFrom(builder, builder.swarm().pickOperator(builder.random()), value, ProgramBuilder::Form::Any);
  });
}

void insertFunctionCall(Replay& replay, const Node& node) {
  replay.copy(node);
  interpose(replay, node.results.front(),
            [&](const std::string& primary) { return growFunctionCall(replay.builder, primary); });
}

// Changes a value between its uses, which a compiler has to keep in order.
void insertWrite(Replay& replay, const Node& node) {
  replay.copy(node);
  ProgramBuilder& builder = replay.builder;
  if (builder.operands().empty()) return;
  builder.grow(std::string(builder.random().pick(builder.operands()).name), ProgramBuilder::Form::InPlace);
}

void branch(Replay& replay, const Node& node) {
  replay.copy(node);
  growSomewhere(replay.builder);
}

// The same computation twice, for a compiler to merge.
void duplicate(Replay& replay, const Node& node) {
  replay.builder.adopt(replay.resolved(node));
  replay.copy(node);
}

// Nearly the same computation twice, for a compiler to merge by mistake.
void nearlyDuplicate(Replay& replay, const Node& node) {
  Random& random = replay.builder.random();
  const Operator* op = findOperator(node.op);
  Node twin = replay.resolved(node);
  if (op != nullptr && random.chance(0.5)) {
    twin.op = sampleNeighbour(random, *op).name;
    replay.builder.adopt(std::move(twin));
  } else if (op != nullptr) {
    replay.builder.adopt(std::move(twin), random.below(op->params.size()));
  }
  replay.copy(node);
}

// The operator or its like on its own result, with the same other operands: most algebraic rewrites start from that.
void applyAgain(Replay& replay, const Node& node) {
  Random& random = replay.builder.random();
  const Operator* op = findOperator(node.op);
  Node again = replay.resolved(node);
  replay.copy(node);
  if (op == nullptr || again.args.empty() || !again.args.front().arg.is<Ref>()) return;
  interpose(replay, node.results.front(), [&](const std::string& result) {
    again.args.front().arg = {Ref{result}};
    if (random.chance(0.3)) again.op = sampleNeighbour(random, *op).name;
    return replay.builder.adopt(
        std::move(again), random.chance(0.3) ? std::optional<size_t>(random.below(op->params.size())) : std::nullopt);
  });
}

void remove(Replay& replay, const Node& node) { replay.settle(node, std::nullopt); }

void swapOperator(Replay& replay, const Node& node) {
  const std::vector<std::string> operands = replay.tensorsOf(node);
  replay.settle(node, operands.empty() ? std::nullopt : replay.builder.grow(replay.resolve(operands.front())));
}

void swapForNeighbour(Replay& replay, const Node& node) {
  const Operator* op = findOperator(node.op);
  if (op == nullptr) return replay.copy(node);
  Node changed = replay.resolved(node);
  changed.op = sampleNeighbour(replay.builder.random(), *op).name;
  const ProgramBuilder::Results results = replay.builder.adopt(std::move(changed));
  results ? replay.settle(node, results) : replay.copy(node);
}

void toggleInPlace(Replay& replay, const Node& node) {
  Node changed = replay.resolved(node);
  const Operator* op = findOperator(node.op);
  if (op != nullptr && hasInPlaceForm(op->name)) changed.op = std::string(op->name) + (node.op == op->name ? "_" : "");
  if (const ProgramBuilder::Results results = replay.builder.adopt(std::move(changed)))
    return replay.settle(node, results);
  replay.copy(node);
}

void rewire(Replay& replay, const Node& node) {
  Node changed = replay.resolved(node);
  ProgramBuilder& builder = replay.builder;
  int64_t countdown = builder.random().below(changed.operands().size());
  forEachRef(changed, [&](Ref& ref) {
    if (countdown-- != 0 || builder.findType(ref.name) == nullptr) return;
    const Operand& other = builder.random().pick(builder.operands());
    if (!other.type.sparse) ref.name = other.name;
  });
  replay.settle(node, builder.adopt(std::move(changed)));
}

void changeArgument(Replay& replay, const Node& node) {
  const Operator* op = findOperator(node.op);
  const size_t param = op == nullptr ? 0 : replay.builder.random().below(op->params.size());
  replay.settle(node, replay.builder.adopt(replay.resolved(node), param));
}

void alsoReturn(Replay& replay, const Node& node) {
  replay.copy(node);
  replay.outputs.push_back(node.results.front());
}

// Gives one input the type that `change` makes of its own, and a new layout and new values.
template <typename Change>
void resampleInput(Graph& graph, Random& random, SwarmConfig swarm, const Change& change) {
  if (graph.inputs.empty()) return;
  Input& input = random.pick(graph.inputs);
  TensorType type = input.type;
  change(type, swarm);
  Input fresh =
      input.isNumber ? numberInput("", sampleNumber(random, swarm, type.dtype)) : sampleInput(random, swarm, type);
  fresh.name = input.name;
  input = std::move(fresh);
}

void changeShape(Graph& graph, Random& random, const SwarmConfig& swarm) {
  resampleInput(graph, random, swarm, [&](TensorType& type, SwarmConfig&) {
    if (!type.shape.empty()) random.pick(type.shape) = sampleExtent(random, swarm);
    if (type.shape.empty() || elementCount(type.shape) > swarm.maxElements() || random.chance(0.3)) {
      type.shape = sampleType(random, swarm).shape;
    }
  });
}

void changeDType(Graph& graph, Random& random, const SwarmConfig& swarm) {
  resampleInput(graph, random, swarm,
                [&](TensorType& type, SwarmConfig&) { type.dtype = sampleOtherDType(random, *swarm.filter); });
}

void changeLayout(Graph& graph, Random& random, const SwarmConfig& swarm) {
  resampleInput(graph, random, swarm, [](TensorType&, SwarmConfig& leaning) { leaning.oddLayouts = 0.9; });
}

void changeValues(Graph& graph, Random& random, const SwarmConfig& swarm) {
  resampleInput(graph, random, swarm, [](TensorType&, SwarmConfig& leaning) { leaning.edgeValues = 0.9; });
}

void changeSettings(Graph& graph, Random& random, const SwarmConfig& /*unused*/) {
  Graph changed = sampleSettings(random);
  changed.inputs = std::move(graph.inputs);
  changed.functions = std::move(graph.functions);
  changed.nodes = std::move(graph.nodes);
  changed.outputs = std::move(graph.outputs);
  for (Input& input : changed.inputs) {
    if (changed.backward && isFloat(input.type.dtype) && !input.isNumber) input.requiresGrad = random.chance(0.8);
  }
  graph = std::move(changed);
}

Graph rebuild(const Graph& parent, SwarmConfig swarm, Random& random, const TrialHook& onTrial,
              const std::function<void(Replay&, const Node&)>& atChosenNode) {
  const GeneratorFilter& filter = *swarm.filter;
  const auto anotherProgram = [&] {
    while (true) {
      Graph graph = generateProgram(random, std::clamp<size_t>(parent.nodes.size(), 1, kMaxNodes), onTrial, filter);
      // A few are invalid on purpose.
      if (acceptsCall(graph, 0)) return graph;
    }
  };
  try {
    const size_t size = parent.nodes.size();
    ProgramBuilder builder(random, std::move(swarm), parent, onTrial,
                           size > kMaxNodes ? std::min(size + kSpareNodes, kMaxNodesOfLong) : kMaxNodes);
    std::vector<std::string> outputs = replayWith(builder, parent, atChosenNode);
    if (builder.nodeCount() == 0) growSomewhere(builder);
    if (builder.nodeCount() == 0) return anotherProgram();
    Graph graph = builder.finish(std::move(outputs));
    return filter.admits(graph) ? std::move(graph) : anotherProgram();
  } catch (const EagerError&) {
    return anotherProgram();
  }
}

Graph apply(const Mutator& mutator, const Graph& parent, SwarmConfig swarm, Random& random, const TrialHook& onTrial) {
  if (mutator.atNode != nullptr) return rebuild(parent, std::move(swarm), random, onTrial, mutator.atNode);
  Graph changed = parent;
  mutator.beforehand(changed, random, swarm);
  return rebuild(changed, std::move(swarm), random, onTrial, nullptr);
}

// For a copy that is to stay what it was: only `shares` itself makes inputs alias.
SwarmConfig mutationSwarm(Random& random, const Graph& parent, const GeneratorFilter& filter) {
  SwarmConfig swarm = sampleSwarm(random, parent, filter);
  swarm.sharedInputs = 0;
  return swarm;
}

}  // namespace

const std::vector<Mutator>& mutators() {
  static const std::vector<Mutator> kMutators{
      {"insert-after", insertAfter, nullptr},
      {"insert-before", insertBefore, nullptr},
      {"compute-operand", computeOperand, nullptr},
      {"permute-operand", permuteOperand, nullptr},
      {"broadcast-operand", broadcastOperand, nullptr},
      {"number-for-tensor", numberForTensor, nullptr},
      {"insert-function-call", insertFunctionCall, nullptr},
      {"insert-write", insertWrite, nullptr},
      {"branch", branch, nullptr},
      {"duplicate", duplicate, nullptr},
      {"nearly-duplicate", nearlyDuplicate, nullptr},
      {"apply-again", applyAgain, nullptr},
      {"delete", remove, nullptr},
      {"swap-operator", swapOperator, nullptr},
      {"swap-for-neighbour", swapForNeighbour, nullptr},
      {"toggle-in-place", toggleInPlace, nullptr},
      {"rewire", rewire, nullptr},
      {"change-argument", changeArgument, nullptr},
      {"also-return", alsoReturn, nullptr},
      {"change-shape", nullptr, changeShape},
      {"change-dtype", nullptr, changeDType},
      {"change-layout", nullptr, changeLayout},
      {"change-values", nullptr, changeValues},
      {"change-settings", nullptr, changeSettings},
  };
  return kMutators;
}

std::vector<std::string> replayWith(ProgramBuilder& builder, const Graph& source,
                                    const std::function<void(Replay&, const Node&)>& atChosenNode) {
  Random& random = builder.random();
  Replay replay(builder, source);
  const Node* chosen = source.nodes.data() + random.below(source.nodes.size());
  for (const Node& node : source.nodes) {
    if (&node == chosen && atChosenNode) {
      atChosenNode(replay, node);
    } else {
      replay.copy(node);
    }
  }
  // Now and then an output is forgotten, or they would only ever accumulate.
  std::ranges::copy_if(source.outputs, std::back_inserter(replay.outputs),
                       [&](const auto&) { return random.chance(0.8); });
  std::vector<std::string> outputs;
  for (const std::string& name : replay.outputs) {
    const std::string value = replay.resolve(name);
    if (std::ranges::count(outputs, value) == 0) outputs.push_back(value);
  }
  return outputs;
}

Graph mutate(const Graph& parent, const Mutator& mutator, Random& random, const TrialHook& onTrial,
             const GeneratorFilter& filter) {
  return apply(mutator, parent, mutationSwarm(random, parent, filter), random, onTrial);
}

Graph mutateBy(std::string_view names, const Graph& parent, SwarmConfig swarm, Random& random,
               const TrialHook& onTrial) {
  const std::vector<std::string_view> choices = splitAt(names, ' ');
  const auto position = std::ranges::find(mutators(), random.pick(choices), &Mutator::name) - mutators().begin();
  return apply(mutators().at(position), parent, std::move(swarm), random, onTrial);
}

Graph splice(const Graph& parent, const Graph& donor, Random& random, const TrialHook& onTrial,
             const GeneratorFilter& filter) {
  return rebuild(parent, mutationSwarm(random, parent, filter), random, onTrial, [&](Replay& replay, const Node& node) {
    replay.copy(node);
    const size_t first = random.below(donor.nodes.size());
    const size_t last = std::min(donor.nodes.size(), first + random.between(2, kMaxSplicedNodes));
    Replay borrowed(replay.builder, donor);
    if (first == last || borrowed.tensorsOf(donor.nodes[first]).empty()) return;
    borrowed.redirect(borrowed.tensorsOf(donor.nodes[first]).front(), replay.resolve(node.results.front()));
    for (size_t i = first; i < last; ++i) borrowed.copy(donor.nodes[i]);
    replay.redirect(node.results.front(), borrowed.resolve(donor.nodes[last - 1].results.front()));
  });
}

}  // namespace tensift
