// Situations that put operators among a program's own. The program is built again, so every new step is valid.

#include <numeric>

#include "fuzz/generate/sequence.h"
#include "fuzz/mutate/replay.h"
#include "fuzz/situations/rewrites.h"
#include "graph/ir/edit.h"
#include "graph/ir/ordinary.h"
#include "graph/text/text.h"

namespace tensift {
namespace {

// Empty once a step has failed.
using Value = std::string;

constexpr size_t kMostNewNodes = 10;

// Runs `before` on the empty copy, and `after` behind one of the nodes. Throws EagerError if neither adds anything.
template <typename Before, typename After>
Graph rebuilt(const Graph& graph, const Generation& generation, const Before& before, const After& after) {
  SwarmConfig swarm = swarmAround(graph, generation);
  swarm.isOrdinary = edgeCaseIn(graph).empty();
  swarm.gradients = 0;
  ProgramBuilder builder(generation.random, std::move(swarm), graph, generation.onTrial,
                         graph.nodes.size() + kMostNewNodes);
  Replay replay(builder, graph);
  for (const Input& input : graph.inputs) replay.resolve(input.name);
  before(replay);
  const Node* chosen = &generation.random.pick(graph.nodes);
  for (const Node& node : graph.nodes) {
    replay.copy(node);
    if (&node == chosen && builder.findType(replay.resolve(node.results.front())) != nullptr) after(replay, node);
  }
  if (builder.nodeCount() <= graph.nodes.size()) throw EagerError("no step fits");
  std::vector<std::string> outputs;
  outputs.reserve(graph.outputs.size());
  for (const std::string& name : graph.outputs) outputs.push_back(replay.resolve(name));
  const size_t returned = outputs.size();
  Graph changed = builder.finish(std::move(outputs));
  // A write is made for its effect, and a compiler may reuse only what is not returned.
  for (const Node& node : changed.nodes) {
    const auto isWritten = [&](const Value& name) {
      return node.mutates() && std::ranges::count(node.results, name) > 0;
    };
    const auto added = changed.outputs.begin() + static_cast<ptrdiff_t>(returned);
    changed.outputs.erase(std::remove_if(added, changed.outputs.end(), isWritten), changed.outputs.end());
  }
  return changed;
}

template <typename After>
Graph rebuilt(const Graph& graph, const Generation& generation, const After& after) {
  return rebuilt(graph, generation, [](Replay&) {}, after);
}

// Later users of one of the node's results, or of one of its operands, get what `change` makes of it.
template <typename Change>
Graph withChangedValue(const Graph& graph, const Generation& generation, const Change& change) {
  const auto interpose = [&](Replay& replay, const std::string& name) {
    const Value value = replay.resolve(name);
    if (replay.builder.findType(value) == nullptr) return;
    if (const Value changed = change(replay.builder, value); !changed.empty()) replay.redirect(name, changed);
  };
  if (!graph.inputs.empty() && generation.random.chance(0.3)) {
    const auto before = [&](Replay& replay) { interpose(replay, generation.random.pick(graph.inputs).name); };
    return rebuilt(graph, generation, before, [](Replay&, const Node&) {});
  }
  return rebuilt(graph, generation, [&](Replay& replay, const Node& node) { interpose(replay, node.results.front()); });
}

// A new tensor of the same values, which a compiler would like to do without.
Value copyOf(ProgramBuilder& builder, const Value& x) {
  Random& random = builder.random();
  const TensorType type = builder.typeOf(x);
  const auto number = [&](int64_t value) {
    return isFloat(type.dtype) && random.chance(0.5) ? Arg{static_cast<double>(value)} : Arg{value};
  };
  switch (random.below(10)) {
    case 0: return addStep(builder, random.oneOf({"add", "sub"}), x, {number(0)});
    case 1: return addStep(builder, random.oneOf({"mul", "mul", "pow"}), x, {number(1)});
    case 2: return addStep(builder, isFloat(type.dtype) ? "div" : "mul", x, {number(1)});
    case 3: {
      const Value zeros = addStep(builder, "zeros_like", x);
      return zeros.empty() ? "" : addStep(builder, "add", x, {{Ref{zeros}}});
    }
    case 4: return addNode(builder, "cat", {{Arg::List{{Ref{x}}}}, {int64_t{0}}});
    case 5: return addStep(builder, "repeat", x, {integerList(Shape(type.rank(), 1))});
    case 6: return addStep(builder, "constant_pad_nd", x, {integerList({0, 0})});
    default: return addStep(builder, "clone", x);
  }
}

Value identityOf(ProgramBuilder& builder, const Value& x) {
  const TensorType type = builder.typeOf(x);
  const Arg last{int64_t{-1}};
  switch (builder.random().below(10)) {
    case 0: return addStep(builder, "reshape", addStep(builder, "flatten", x), {integerList(type.shape)});
    case 1: return addStep(builder, "squeeze", addStep(builder, "unsqueeze", x, {last}), {last});
    case 2: return addStep(builder, "slice", x, {last, {int64_t{0}}});
    case 3: return addStep(builder, builder.random().oneOf({"contiguous", "alias", "detach"}), x);
    case 4: {
      const DType wide = isFloat(type.dtype) ? DType::F64 : DType::I64;
      return addStep(builder, "to", addStep(builder, "to", x, {{wide}}), {{type.dtype}});
    }
    default: return copyOf(builder, x);
  }
}

// The same values in another order in memory.
Value relaid(ProgramBuilder& builder, const Value& x) {
  Random& random = builder.random();
  const int64_t rank = builder.typeOf(x).rank();
  if (rank < 2) return "";
  if ((rank == 4 || rank == 5) && random.chance(0.7)) {
    const Arg format{Symbol{std::string(kMemoryFormats[rank - 2])}};
    const auto results = builder.adopt({{}, "contiguous", {{"", {Ref{x}}}, {"memory_format", format}}});
    return results ? results->front() : "";
  }
  const std::vector<Arg> dims{{random.below(rank - 1)}, {rank - 1}};
  return addStep(builder, "transpose", addStep(builder, "contiguous", addStep(builder, "transpose", x, dims)), dims);
}

Value rangeOf(ProgramBuilder& builder, int64_t count) { return addNode(builder, "arange", {{int64_t{0}}, {count}}); }

// Indices stay below the bound that they had.
Value madeLike(ProgramBuilder& builder, const Input& input) {
  Random& random = builder.random();
  const auto& [dtype, shape] = std::tie(input.type.dtype, input.type.shape);
  const int64_t count = elementCount(shape);
  const bool holdsIndices = info(dtype).category == Category::Integer && (input.range || input.values);
  if (!holdsIndices && (shape.empty() || random.chance(0.65))) {
    const Arg number{random.oneOf<int64_t>({0, 0, 1, 1, 2, 3})};
    const auto results = builder.adopt({{}, "full", {{"", integerList(shape)}, {"", number}, {"dtype", {dtype}}}});
    return results ? results->front() : "";
  }
  Value range = rangeOf(builder, count);
  if (holdsIndices) {
    const int64_t bound = input.range ? static_cast<int64_t>(input.range->second)
                          : count > 0 ? std::ranges::max(*input.values) + 1
                                      : 1;
    if (count > bound) range = addStep(builder, "remainder", range, {{bound}});
    if (count < bound && random.chance(0.5)) range = addStep(builder, "add", range, {{bound - count}});
    if (random.chance(0.25)) range = addStep(builder, "flip", range, {integerList({0})});
  }
  if (dtype != DType::I64) range = addStep(builder, "to", range, {{dtype}});
  return shape.size() == 1 ? range : addStep(builder, "view", range, {integerList(shape)});
}

// Two parts of the same shape, one of each tensor.
std::pair<Value, Value> windowsOf(ProgramBuilder& builder, const Value& x, const Value& y) {
  Random& random = builder.random();
  const Shape shape = builder.typeOf(x).shape;
  const int64_t dim = random.below(shape.size());
  if (shape.empty() || shape[dim] < 2 || random.chance(0.45)) return {x, y};
  const bool selects = random.chance(0.3);
  const int64_t length = selects ? 1 : random.oneOf({shape[dim] - 1, shape[dim] - 1, shape[dim] / 2, shape[dim]});
  const bool isForward = random.chance(0.6);
  const auto window = [&](const Value& whole, bool isLast) {
    const int64_t start = isLast ? shape[dim] - length : 0;
    return selects ? addStep(builder, "select", whole, {{dim}, {start}})
                   : addStep(builder, "slice", whole, {{dim}, {start}, {start + length}});
  };
  const Value first = window(x, isForward);
  return {first, window(y, !isForward)};
}

// A new tensor of that shape, whose elements may come from other places than their own.
Value computedFrom(ProgramBuilder& builder, const Value& x) {
  Random& random = builder.random();
  const Shape shape = builder.typeOf(x).shape;
  const int64_t dim = random.below(shape.size());
  switch (shape.empty() ? 0 : random.below(8)) {
    case 0: return addStep(builder, random.oneOf({"add", "mul"}), x, {{int64_t{2}}});
    case 1:
    case 2: return addStep(builder, "flip", x, {integerList({dim})});
    case 3: return addStep(builder, "roll", x, {integerList({1}), integerList({dim})});
    case 4: {
      const auto twin = std::ranges::find(shape, shape.back()) - shape.begin();
      const Value swapped = addStep(builder, "transpose", x, {{static_cast<int64_t>(twin)}, {int64_t{-1}}});
      return swapped.empty() ? "" : copyOf(builder, swapped);
    }
    default: return copyOf(builder, x);
  }
}

// Each writes before it has read all, as a real kernel may, so an argument that shares memory with another shows.
const std::vector<Function>& writingFunctions() {
  static const std::vector<Function> kFunctions = parseGraph(R"(tensift-graph 1
function fill_(a, b)
  c = zero_(a)
  d = add_(a, b)
  return a
function both_(a, b)
  c = mul_(a, 2)
  d = add_(b, a)
  return a, b
input x f32[]
return x)")
                                                      .functions;
  return kFunctions;
}

void write(ProgramBuilder& builder, const Value& destination, const Value& source) {
  Random& random = builder.random();
  const Shape shape = builder.typeOf(destination).shape;
  const Arg from{Ref{source}};
  switch (shape.empty() ? 0 : random.below(9)) {
    case 0:
    case 1: addStep(builder, random.oneOf({"add_", "add_", "mul_", "sub_"}), destination, {from}); break;
    case 2:
    case 3: {
      const Value rows = rangeOf(builder, shape.front());
      if (!rows.empty()) addStep(builder, "index_put_", destination, {{Arg::List{{Ref{rows}}}}, from});
      break;
    }
    case 4:
      addNode(builder, random.oneOf({"_foreach_add_", "_foreach_mul_"}),
              {{Arg::List{{Ref{destination}}}}, {Arg::List{from}}});
      break;
    case 5: {
      const Function& function = random.pick(writingFunctions());
      builder.adopt({std::vector<Value>(function.outputs.size()),
                     std::string(kCustomPrefix) + builder.addFunction(function),
                     {{"", {Ref{destination}}}, {"", from}}});
      break;
    }
    default: addStep(builder, "copy_", destination, {from});
  }
}

void writeBehind(Replay& replay, const Node& node) {
  static const auto kOwnWrites =
      rowsNamed("add add mul zero fill relu sin neg clamp masked_fill index_add index_fill scatter scatter_add tril");
  static const auto kViews = rowsNamed("slice slice narrow select unfold diagonal transpose permute view split unbind");
  static const auto kReshapings = rowsNamed("unsqueeze squeeze transpose");
  ProgramBuilder& builder = replay.builder;
  Random& random = builder.random();
  std::vector<Value> targets{replay.resolve(node.results.front()), random.pick(builder.operands()).name};
  for (const std::string& name : replay.tensorsOf(node)) targets.insert(targets.end(), 2, replay.resolve(name));
  Value target = random.pick(targets);
  if (builder.findType(target) == nullptr || builder.typeOf(target).sparse) return;
  if (random.chance(0.06)) {
    builder.grow(random.pick(kReshapings).front(), target, ProgramBuilder::Form::InPlace);
    return;
  }
  if (const auto view = random.chance(0.3)
                            ? builder.grow(random.pick(kViews).front(), target, ProgramBuilder::Form::Functional)
                            : std::nullopt)
    target = random.pick(*view);
  std::vector<Value> alike{target};
  for (const Operand& operand : builder.operands()) {
    if (operand.type == builder.typeOf(target)) alike.push_back(operand.name);
  }
  const Value other = random.pick(alike);
  const bool hasSource = random.chance(0.65);
  const auto [destination, window] = windowsOf(builder, target, other);
  if (destination.empty() || window.empty()) return;
  if (!hasSource) {
    builder.grow(random.pick(kOwnWrites).front(), destination, ProgramBuilder::Form::InPlace);
  } else if (const Value source = other == target || random.chance(0.4) ? computedFrom(builder, window) : window;
             !source.empty()) {
    write(builder, destination, source);
  }
  // What has been read may change too.
  if (hasSource && other != target && random.chance(0.4))
    builder.grow(random.pick(kOwnWrites).front(), other, ProgramBuilder::Form::InPlace);
  if (random.chance(0.3)) growFrom(builder, builder.swarm().pickOperator(random), target);
}

}  // namespace

std::optional<Graph> withMadeOperand(Graph graph, const Generation& generation) {
  // With nothing but constants, only their folding can go wrong.
  const bool takesFirst = generation.random.chance(0.25);
  if (graph.inputs.size() < (takesFirst ? 1 : 2)) return std::nullopt;
  const Input& input = graph.inputs[takesFirst ? 0 : generation.random.between(1, std::ssize(graph.inputs) - 1)];
  if (input.isNumber) return std::nullopt;
  const auto make = [&](Replay& replay) {
    if (const Value made = madeLike(replay.builder, input); !made.empty()) replay.redirect(input.name, made);
  };
  return rebuilt(graph, generation, make, [](Replay&, const Node&) {});
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): all rows of the table have one signature.
std::optional<Graph> withIdentityStep(Graph graph, const Generation& generation) {
  return withChangedValue(graph, generation, identityOf);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): all rows of the table have one signature.
std::optional<Graph> withRelaidValue(Graph graph, const Generation& generation) {
  return withChangedValue(graph, generation, relaid);
}

std::optional<Graph> withLaterWrite(Graph graph, const Generation& generation) {
  Graph changed = rebuilt(graph, generation, writeBehind);
  if (std::ranges::count_if(changed.nodes, &Node::mutates) <= std::ranges::count_if(graph.nodes, &Node::mutates))
    throw EagerError("no write fits");
  return changed;
}

}  // namespace tensift
