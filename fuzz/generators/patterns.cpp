// A program that one of the compiler's rewrite patterns matches, or nearly: its conditions are where the bugs are.

#include <map>

#include "capture/traced_graph.h"
#include "fuzz/generate/inputs.h"
#include "fuzz/generate/roles.h"
#include "fuzz/generate/sequence.h"
#include "fuzz/mutate/mutators.h"

namespace tensift {
namespace {

constexpr int kTries = 8;
constexpr std::string_view kVariations =
    "change-argument change-argument permute-operand broadcast-operand number-for-tensor also-return branch rewire "
    "compute-operand change-layout";

// Few sizes, so that the parts of a pattern fit one another.
const std::vector<Shape> kSizes{{4}, {2, 4}, {3, 5}, {8, 16}, {1, 4}};

// A pattern's nodes use names that nothing defines, for what the pattern leaves open. Each gets a value at its first
// use.
class Filler {
 public:
  explicit Filler(ProgramBuilder& builder) : builder_(builder) {}

  bool fill(const Graph& pattern) {
    for (const Input& input : pattern.inputs)
      bound_[input.name] = {Ref{builder_.addInput(sampleInput(builder_.random(), builder_.swarm(), input.type))}};
    return std::ranges::all_of(pattern.nodes, [&](const Node& node) { return add(node); });
  }

 private:
  bool isOpen(const Arg& arg) const { return arg.is<Ref>() && !bound_.contains(arg.as<Ref>()->name); }

  std::optional<TensorType> typeOfFirstBound(const Node& node) const {
    for (const std::string& name : node.operands()) {
      const Ref* ref = bound_.contains(name) ? bound_.at(name).as<Ref>() : nullptr;
      if (ref != nullptr && builder_.findType(ref->name) != nullptr) return builder_.typeOf(ref->name);
    }
    return std::nullopt;
  }

  // Like the node's other operands, if it has any yet.
  Arg newTensorFor(const Node& node, const Operator& op) {
    Random& random = builder_.random();
    std::optional<TensorType> type = typeOfFirstBound(node);
    if (!type) {
      const std::optional<Input> primary = samplePrimary(random, builder_.swarm(), op);
      return {Ref{builder_.addInput(
          primary ? *primary : sampleInput(random, builder_.swarm(), sampleType(random, builder_.swarm())))}};
    }
    if (op.primaryOperand() != nullptr && op.primaryOperand()->content == Content::Mask) type->dtype = DType::Bool;
    if (op.isPointwise() && type->rank() > 1 && random.chance(0.3)) type->shape.erase(type->shape.begin());
    return {Ref{builder_.addInput(sampleInput(random, builder_.swarm(), *type))}};
  }

  // Gives the primary operand. The roles sample all else that is open.
  std::string bindTensors(const Node& node, const Operator& op) {
    std::string primary;
    for (size_t i = 0; i < std::min(node.args.size(), op.params.size()); ++i) {
      const Param& param = op.params[i];
      const Arg& arg = node.args[i].arg;
      const bool isPrimary = &param == op.primaryOperand();
      const bool isPlainPrimary = isPrimary && param.role == Role::Tensor;
      if (!param.takesTensors() || (!arg.is<Arg::List>() && !isPlainPrimary)) continue;
      forEachLeaf(arg, [&](const Arg& leaf) {
        if (isOpen(leaf)) {
          Arg tensor = newTensorFor(node, op);
          bound_[leaf.as<Ref>()->name] = std::move(tensor);
        }
        const Ref* tensor = leaf.is<Ref>() ? bound_.at(leaf.as<Ref>()->name).as<Ref>() : nullptr;
        if (isPrimary && primary.empty() && tensor != nullptr) primary = tensor->name;
      });
    }
    return primary.empty() ? newTensorFor(node, op).as<Ref>()->name : primary;
  }

  bool add(const Node& open) {
    const Operator& op = *findOperator(open.op);
    const std::string primary = bindTensors(open, op);
    Node node = open;
    std::vector<bool> isKept(std::max(op.params.size(), node.args.size()), true);
    for (size_t i = 0; i < node.args.size(); ++i) {
      NamedArg& named = node.args[i];
      const size_t param =
          named.keyword.empty() ? i : std::ranges::find(op.params, named.keyword, &Param::keyword) - op.params.begin();
      forEachLeaf(node.args[i].arg, [&](Arg& leaf) {
        if (isOpen(leaf) && param < isKept.size()) isKept[param] = false;
        if (leaf.is<Ref>()) leaf = isOpen(leaf) ? Arg{} : bound_.at(leaf.as<Ref>()->name);
      });
    }
    const bool isWhole = !open.args.empty() && std::ranges::none_of(open.operands(), [&](const std::string& name) {
      return !bound_.contains(name);
    });
    if (!isWhole) {
      if (!acceptsPrimary(op, builder_.typeOf(primary))) return false;
      node = sampleNode(builder_, op, primary, node.args,
                        [&](size_t param) { return isKept[param] && !open.args.empty(); });
    }
    for (size_t i = 0; i < std::min(open.args.size(), node.args.size()); ++i) {
      if (isOpen(open.args[i].arg) && open.args[i].keyword == node.args[i].keyword)
        bound_[open.args[i].arg.as<Ref>()->name] = node.args[i].arg;
    }
    const ProgramBuilder::Results results = builder_.adopt(std::move(node));
    for (size_t i = 0; results && i < open.results.size(); ++i)
      bound_[open.results[i]] = {Ref{(*results)[i % results->size()]}};
    return results.has_value();
  }

  ProgramBuilder& builder_;
  std::map<std::string, Arg> bound_;
};

std::optional<Graph> instanceOf(const Graph& pattern, const Generation& generation) {
  using enum DType;
  for (int tries = 0; tries < kTries; ++tries) {
    SwarmConfig swarm = sequenceSwarm(generation, kSizes, {F32, F32, F32, F32, BF16, F16, I64});
    swarm.isLarge = !pattern.inputs.empty();
    // Masks are filled with the lowest float.
    swarm.isOrdinary = pattern.inputs.empty();
    Graph settings;
    if (std::ranges::any_of(pattern.nodes, [](const Node& node) { return (traitsOf(node) & kRandom) != 0; }))
      settings.options.push_back({std::string(kSharedRandomOption), {true}});
    ProgramBuilder builder(generation.random, std::move(swarm), settings, generation.onTrial, pattern.nodes.size());
    if (Filler(builder).fill(pattern)) return builder.finish({});
  }
  return std::nullopt;
}

}  // namespace

std::optional<Graph> patternsProgram(const Generation& generation) {
  const std::optional<Graph> pattern = generation.pattern == nullptr ? std::nullopt : patternGraph(*generation.pattern);
  std::optional<Graph> graph = pattern ? instanceOf(*pattern, generation) : std::nullopt;
  for (int changes = generation.random.oneOf({0, 0, 1, 1, 1, 2}); graph && changes > 0; --changes) {
    SwarmConfig swarm = swarmAround(*graph, generation);
    swarm.isOrdinary = pattern->inputs.empty();
    graph = mutateBy(kVariations, *graph, std::move(swarm), generation.random, generation.onTrial);
  }
  return graph;
}

// A call that PyTorch's own tests make, and a block of a real architecture, are varied in the same ways.
std::optional<Graph> samplesProgram(const Generation& generation) { return patternsProgram(generation); }
std::optional<Graph> blocksProgram(const Generation& generation) { return patternsProgram(generation); }

}  // namespace tensift
