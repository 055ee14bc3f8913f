#include "fuzz/mutators.h"

#include <algorithm>
#include <array>
#include <map>

#include "fuzz/generator.h"
#include "fuzz/inputs.h"

namespace tensift {

// Copies one program into a builder, and knows which value there stands for each of the program's.
class Replay {
 public:
  Replay(ProgramBuilder& builder, const Graph& source) : builder(builder), source_(source) {}

  // Inputs are copied when they are first needed. What a skipped node computed becomes any value at hand.
  std::string resolve(const std::string& name) {
    if (const auto known = standsFor_.find(name); known != standsFor_.end()) return known->second;
    const auto input = std::ranges::find(source_.inputs, name, &Input::name);
    Random& random = builder.random();
    if (input != source_.inputs.end()) return standsFor_[name] = builder.addInput(*input);
    if (builder.operands().empty()) builder.addInput(sampleInput(random, sampleType(random)));
    return standsFor_[name] = random.pick(builder.operands()).name;
  }

  Node resolved(Node node) {
    forEachRef(node, [&](Ref& ref) { ref.name = resolve(ref.name); });
    return node;
  }

  void redirect(const std::string& name, const std::string& to) { standsFor_[name] = to; }

  // Makes `results` stand for those of `node`. Without any, the node is bypassed.
  void settle(const Node& node, const ProgramBuilder::Results& results) {
    const std::vector<std::string> operands = node.operands();
    if (!results && operands.empty()) return;
    for (size_t i = 0; i < node.results.size(); ++i) {
      redirect(node.results[i], results ? (*results)[i % results->size()] : resolve(operands.front()));
    }
  }

  void copy(const Node& node) { settle(node, builder.adopt(resolved(node))); }

  ProgramBuilder& builder;
  // Results to return besides those that nothing uses.
  std::vector<std::string> outputs;

 private:
  const Graph& source_;
  std::map<std::string, std::string> standsFor_;
};

namespace {

constexpr size_t kMaxNodes = 16;
constexpr size_t kMaxSplicedNodes = 5;

void insertAfter(Replay& replay, const Node& node) {
  replay.copy(node);
  const std::string& name = node.results.front();
  if (const auto inserted = replay.builder.grow(replay.resolve(name))) replay.redirect(name, inserted->front());
}

void insertBefore(Replay& replay, const Node& node) {
  if (const std::vector<std::string> operands = node.operands(); !operands.empty()) {
    const std::string& name = replay.builder.random().pick(operands);
    if (const auto inserted = replay.builder.grow(replay.resolve(name))) replay.redirect(name, inserted->front());
  }
  replay.copy(node);
}

void branch(Replay& replay, const Node& node) {
  replay.copy(node);
  growSomewhere(replay.builder);
}

void remove(Replay& replay, const Node& node) { replay.settle(node, std::nullopt); }

void swapOperator(Replay& replay, const Node& node) {
  const std::vector<std::string> operands = replay.resolved(node).operands();
  replay.settle(node, operands.empty() ? std::nullopt : replay.builder.grow(operands.front()));
}

void rewire(Replay& replay, const Node& node) {
  Node changed = replay.resolved(node);
  Random& random = replay.builder.random();
  int64_t countdown = random.below(changed.operands().size());
  forEachRef(changed, [&](Ref& ref) {
    const Operand& other = random.pick(replay.builder.operands());
    if (countdown-- == 0 && !other.type.sparse) ref.name = other.name;
  });
  replay.settle(node, replay.builder.adopt(changed));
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

void changeShape(Random& random, Input& input) {
  TensorType type = input.type;
  if (type.shape.empty() || random.chance(0.3)) {
    type.shape = sampleType(random).shape;
  } else {
    random.pick(type.shape) = sampleExtent(random);
  }
  input = sampleInput(random, type);
}

void changeDType(Random& random, Input& input) { input = sampleInput(random, {sampleDType(random), input.type.shape}); }

void changeLayoutAndValues(Random& random, Input& input) { input = sampleInput(random, input.type); }

constexpr auto kMutators = std::to_array<Mutator>({
    {"insert-after", insertAfter, nullptr},
    {"insert-before", insertBefore, nullptr},
    {"branch", branch, nullptr},
    {"delete", remove, nullptr},
    {"swap-operator", swapOperator, nullptr},
    {"rewire", rewire, nullptr},
    {"change-argument", changeArgument, nullptr},
    {"also-return", alsoReturn, nullptr},
    {"change-shape", nullptr, changeShape},
    {"change-dtype", nullptr, changeDType},
    {"change-layout", nullptr, changeLayoutAndValues},
});

Graph rebuild(const Graph& parent, Random& random, const TrialHook& onTrial,
              const std::function<void(Replay&, const Node&)>& atChosenNode) {
  ProgramBuilder builder(random, onTrial, kMaxNodes);
  Replay replay(builder, parent);
  const Node* chosen = parent.nodes.data() + random.below(parent.nodes.size());
  for (const Node& node : parent.nodes) {
    if (&node == chosen) {
      atChosenNode(replay, node);
    } else {
      replay.copy(node);
    }
  }
  while (builder.nodeCount() == 0) growSomewhere(builder);
  // Now and then an output is forgotten, or they would only ever accumulate.
  std::ranges::copy_if(parent.outputs, std::back_inserter(replay.outputs),
                       [&](const auto&) { return random.chance(0.8); });
  std::vector<std::string> outputs;
  for (const std::string& name : replay.outputs) {
    const std::string value = replay.resolve(name);
    if (std::ranges::count(outputs, value) == 0) outputs.push_back(value);
  }
  return builder.finish(std::move(outputs));
}

}  // namespace

std::span<const Mutator> mutators() { return kMutators; }

Graph mutate(const Graph& parent, const Mutator& mutator, Random& random, const TrialHook& onTrial) {
  if (mutator.atNode != nullptr) return rebuild(parent, random, onTrial, mutator.atNode);
  Graph changed = parent;
  if (!changed.inputs.empty()) mutator.atInput(random, random.pick(changed.inputs));
  return rebuild(changed, random, onTrial, &Replay::copy);
}

Graph splice(const Graph& parent, const Graph& donor, Random& random, const TrialHook& onTrial) {
  return rebuild(parent, random, onTrial, [&](Replay& replay, const Node& node) {
    replay.copy(node);
    const size_t first = random.below(donor.nodes.size());
    const size_t last = std::min(donor.nodes.size(), first + random.between(2, kMaxSplicedNodes));
    if (first == last || donor.nodes[first].operands().empty()) return;
    Replay borrowed(replay.builder, donor);
    borrowed.redirect(donor.nodes[first].operands().front(), replay.resolve(node.results.front()));
    for (size_t i = first; i < last; ++i) borrowed.copy(donor.nodes[i]);
    replay.redirect(node.results.front(), borrowed.resolve(donor.nodes[last - 1].results.front()));
  });
}

}  // namespace tensift
