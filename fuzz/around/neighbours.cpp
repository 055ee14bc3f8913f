#include "fuzz/around/neighbours.h"

#include <fmt/format.h>

#include "fuzz/generate/inputs.h"
#include "fuzz/generate/sequence.h"
#include "fuzz/generate/shape_patterns.h"
#include "fuzz/mutate/mutators.h"
#include "fuzz/situations/situations.h"
#include "graph/ir/edit.h"
#include "graph/ir/input_rules.h"
#include "graph/text/text.h"
#include "support/error.h"

namespace tensift {
namespace {

// Each edits the graph and says how. Eager may reject the result.
using Change = std::string (*)(Graph&, const Generation&);

// Most give their operand back, as another tensor. A semicolon parts two steps.
constexpr auto kViews = std::to_array<std::string_view>(
    {"unsqueeze(x, 0)", "unsqueeze(x, -1)", "unsqueeze(x, 0); squeeze(x, 0)", "alias(x)", "view_as(x, x)", "clone(x)",
     "transpose(x, 0, -1)", "transpose(x, 0, -1); transpose(x, 0, -1)", "reshape(x, [-1])", "slice(x, 0, 0, 1000000)",
     "slice(x, -1, 1, 1000000)", "slice(x, -1, 0, 1000000, 2)", "select(x, 0, 0)", "expand_as(x, x)", "detach(x)"});

Node callOn(std::string_view call, const std::string& operand, const std::string& result) {
  Node node = parseGraph(fmt::format("tensift-graph 1\ninput x f32[]\ny = {}\nreturn y", call)).nodes.front();
  forEachRef(node, [&](Ref& ref) { ref.name = operand; });
  node.results = {result};
  return node;
}

// Before one use of a value, or before it is returned.
std::string withView(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  const size_t position = random.below(graph.nodes.size() + 1);
  std::vector<std::string*> uses;
  for (std::string& output : position == graph.nodes.size() ? std::span(graph.outputs) : std::span<std::string>())
    uses.push_back(&output);
  if (position < graph.nodes.size()) forEachRef(graph.nodes[position], [&](Ref& ref) { uses.push_back(&ref.name); });
  if (uses.empty()) return "";
  std::string& use = *random.pick(uses);
  std::string label = position == graph.nodes.size() ? "at the end" : "before " + graph.nodes[position].op;
  std::vector<Node> steps;
  std::string names;
  for (const std::string_view call : splitAt(random.pick(kViews), ';')) {
    steps.push_back(callOn(call, use, fmt::format("between{}", steps.size())));
    use = steps.back().results.front();
    names += steps.back().op + " ";
  }
  graph.nodes.insert(graph.nodes.begin() + static_cast<ptrdiff_t>(position), steps.begin(), steps.end());
  return names + label;
}

// A minimal program is degenerate in many ways at once, and no single change gets from there to a typical call.
void enlarge(Graph& graph, Random& random) {
  std::map<int64_t, int64_t> extents;
  const bool isByValue = random.chance(0.5);
  forEachInput(graph, [&](Input& input) {
    if (input.isNumber) return;
    std::vector<Cell> own = input.values.value_or(input.specials);
    Shape shape = input.type.shape;
    for (size_t d = 0; d < shape.size(); ++d) {
      const auto key = isByValue ? shape[d] : static_cast<int64_t>(shape.size() - d);
      shape[d] = std::max(shape[d], extents.try_emplace(key, random.between(2, 9)).first->second);
    }
    resize(input, shape);
    if (own.empty() || isComplex(input.type.dtype) || input.range || !input.shares.empty()) return;
    std::ranges::sort(own, std::greater(),
                      [&](Cell cell) { return isFloat(input.type.dtype) && !std::isfinite(asReal(cell)); });
    input.values.reset();
    input.specials = {random.chance(0.7) ? own.front() : random.pick(own)};
  });
}

// The catalogue lists like operators together.
std::string withSibling(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  Node& node = random.pick(graph.nodes);
  const Operator* own = findOperator(node.op);
  if (own == nullptr) return "";
  const int64_t reach = random.oneOf({1, 2, 4, 8, 24});
  const int64_t place = own - catalogue().data() + random.between(-reach, reach);
  const Operator& other = catalogue()[std::clamp<int64_t>(place, 0, std::ssize(catalogue()) - 1)];
  if (other.family != own->family) return "";
  // The arguments of one seldom suit another as they are.
  if (&other != own && random.chance(0.5)) {
    enlarge(graph, random);
    SwarmConfig swarm = swarmAround(graph, generation);
    swarm.families = {{&other, 1}};
    swarm.isOrdinary = false;
    graph = mutateBy("swap-operator", graph, std::move(swarm), random, generation.onTrial);
    const auto isOther = [&](const Node& each) { return findOperator(each.op) == &other; };
    return std::ranges::any_of(graph.nodes, isOther) ? fmt::format("{} for {}", other.name, own->name) : "";
  }
  const bool isInPlace = node.baseName().ends_with('_') != (&other == own) && hasInPlaceForm(other.name);
  const std::string before = std::exchange(node.op, fmt::format("{}{}", other.name, isInPlace ? "_" : ""));
  if (random.chance(0.3)) node.args.resize(std::min(node.args.size(), other.params.size()));
  return fmt::format("{} for {}", node.op, before);
}

std::string withDType(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  std::vector<DType*> arguments;
  for (Node& node : graph.nodes) {
    for (NamedArg& named : node.args) {
      if (named.arg.is<DType>()) arguments.push_back(named.arg.as<DType>());
    }
  }
  const DType dtype = allDTypes()[random.below(allDTypes().size())].dtype;
  if (!arguments.empty() && random.chance(0.5)) {
    *random.pick(arguments) = dtype;
    return fmt::format("{} as an argument", info(dtype).name);
  }
  if (graph.inputs.empty()) return "";
  const Input chosen = random.pick(graph.inputs);
  const auto isAlike = [&](const Input& input) { return !input.isNumber && input.type.dtype == chosen.type.dtype; };
  const bool isAlone = std::ranges::count_if(graph.inputs, isAlike) > 1 && random.chance(0.2);
  forEachInput(graph, [&](Input& input) {
    if (isAlike(input) && (!isAlone || input.name == chosen.name)) retype(input, dtype);
  });
  return fmt::format("{}{}", info(dtype).name, isAlone ? " for " + chosen.name : "");
}

std::string withSize(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  if (graph.inputs.empty()) return "";
  const Input chosen = random.pick(graph.inputs);
  if (chosen.type.rank() == 0) return "";
  const size_t dim = random.below(chosen.type.rank());
  const int64_t from = chosen.type.shape[dim];
  const auto to = random.oneOf<int64_t>({0, 1, 2, 3, from + 1, from + 1, 2 * from, 8, 17, 64, 300});
  const bool isEverywhere = random.chance(0.5);
  forEachInput(graph, [&](Input& input) {
    if (isEverywhere) return replaceExtent(input, from, to);
    Shape shape = input.type.shape;
    if (shape != chosen.type.shape) return;
    shape[dim] = to;
    resize(input, shape);
  });
  // An argument may repeat the size.
  for (Node& node : random.chance(0.3) ? std::span(graph.nodes) : std::span<Node>()) {
    for (NamedArg& named : node.args) {
      forEachLeaf(named.arg, [&](Arg& leaf) {
        if (leaf.is<int64_t>() && *leaf.as<int64_t>() == from) leaf = {to};
      });
    }
  }
  return formatType(std::ranges::find(graph.inputs, chosen.name, &Input::name)->type);
}

std::string withRank(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  if (graph.inputs.empty()) return "";
  const Input chosen = random.pick(graph.inputs);
  const bool isInFront = random.chance(0.6);
  const bool isForAll = random.chance(0.5);
  const auto extent = random.oneOf<int64_t>({1, 2, 3, -1});
  forEachInput(graph, [&](Input& input) {
    Shape shape = input.type.shape;
    if (input.isNumber || (input.name != chosen.name && (!isForAll || input.type.rank() != chosen.type.rank()))) return;
    if (extent < 0 && shape.empty()) return;
    // A dimension of one element comes or goes without moving any other.
    const size_t dim = isInFront ? 0 : shape.size() - (extent < 0 ? 1 : 0);
    if (extent < 0) {
      shape[dim] = 1;
      resize(input, shape);
    }
    for (Shape* list : {&input.type.shape, input.strides ? &*input.strides : &shape}) {
      const auto place = list->begin() + static_cast<ptrdiff_t>(dim);
      extent < 0 ? list->erase(place) : list->insert(place, isInFront ? elementCount(input.type.shape) + 1 : 1);
    }
    input.dynamicDims.clear();
    if (extent < 0) return;
    input.type.shape[dim] = 1;
    shape = input.type.shape;
    shape[dim] = extent;
    resize(input, shape);
  });
  return formatType(std::ranges::find(graph.inputs, chosen.name, &Input::name)->type);
}

std::string withNumber(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  Node& node = random.pick(graph.nodes);
  std::vector<Arg*> numbers;
  for (NamedArg& named : node.args) {
    forEachLeaf(named.arg, [&](Arg& leaf) {
      if (leaf.is<bool>() || leaf.is<int64_t>() || leaf.is<double>()) numbers.push_back(&leaf);
    });
  }
  if (numbers.empty()) return "";
  Arg& number = *random.pick(numbers);
  if (bool* flag = number.as<bool>()) return fmt::format("{} in {}", (*flag = !*flag) ? "True" : "False", node.op);
  const double old = number.is<double>() ? *number.as<double>() : static_cast<double>(*number.as<int64_t>());
  const double value =
      random.oneOf({old + 1, old + 1, old - 1, 0 - old, 2 * old, 0.0, 1.0, -1.0, 3.0, -2.0, old + 0.5, 300.0});
  const bool isWhole =
      std::trunc(value) == value && std::abs(value) < 0x1p62 && number.is<int64_t>() != random.chance(0.15);
  number = isWhole ? Arg{static_cast<int64_t>(value)} : Arg{value};
  return fmt::format("{:g}{} in {}", value, !isWhole && std::trunc(value) == value ? ".0" : "", node.op);
}

// The lines that are new, but for those of inputs.
std::string mutated(std::string_view mutators, Graph& graph, const Generation& generation, bool namesArguments) {
  const Graph before = graph;
  SwarmConfig swarm = swarmAround(graph, generation);
  swarm.isOrdinary = false;
  graph = mutateBy(mutators, before, std::move(swarm), generation.random, generation.onTrial);
  const auto [old, changed] = std::ranges::mismatch(before.nodes, graph.nodes, {}, &Node::op, &Node::op);
  if (!namesArguments)
    return graph.nodes.size() > before.nodes.size() && changed != graph.nodes.end() ? changed->op : "";
  if (old != before.nodes.end() || changed != graph.nodes.end()) return "";
  const auto spell = [](Node node) {
    std::erase_if(node.args, [](const NamedArg& named) { return named.arg.is<Ref>(); });
    Graph alone;
    alone.nodes = {{{"v"}, node.op, node.args}};
    const std::string text = printGraph(alone);
    const size_t start = text.find("= ") + 2;
    return text.substr(start, text.find('\n', start) - start);
  };
  const auto other = std::ranges::mismatch(before.nodes, graph.nodes, {}, spell, spell).in2;
  return other == graph.nodes.end() ? "" : spell(*other);
}

std::string withArgument(Graph& graph, const Generation& generation) {
  if (Random& random = generation.random; random.chance(0.4)) {
    Node& node = random.pick(graph.nodes);
    if (node.args.size() < 2) return "";
    const size_t first = random.below(node.args.size() - 1);
    std::swap(node.args[first].arg, node.args[first + 1].arg);
    return fmt::format("{} and {} of {} swapped", first + 1, first + 2, node.op);
  }
  return mutated("change-argument change-argument number-for-tensor", graph, generation, true);
}

std::string withFurtherOperator(Graph& graph, const Generation& generation) {
  return mutated("compute-operand insert-after insert-write apply-again", graph, generation, false);
}

// What a minimal program has spelled out is what its bug needs, so most changes keep those numbers.
std::string withValues(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  if (graph.inputs.empty()) return "";
  Input& input = random.pick(graph.inputs);
  if (input.isNumber) return "";
  std::vector<Cell> own = input.values.value_or(input.specials);
  std::erase(own, 0);
  if (input.values && !own.empty() && random.chance(0.4)) {
    random.pick(*input.values) = random.pick(own);
    return "one repeated";
  }
  if (input.values && random.chance(0.3)) {
    random.shuffle(*input.values);
    return "in another order";
  }
  const bool keepsOwn = !own.empty() && !isComplex(input.type.dtype) && random.chance(0.6);
  const bool hasEdges = !keepsOwn && !input.range && random.chance(0.6);
  input.values.reset();
  input.specials = keepsOwn ? std::vector{random.pick(own)} : std::vector<Cell>();
  input.seed = random.below(1000);
  if (hasEdges) addEdgeValues(random, input);
  return keepsOwn ? "its own among others" : hasEdges ? "edge values" : "plain values";
}

std::string withTypicalCalls(Graph& graph, const Generation& generation) {
  Random& random = generation.random;
  const Graph before = graph;
  enlarge(graph, random);
  for (int64_t changes = random.between(3, 12); changes > 0 && !graph.nodes.empty(); --changes)
    graph = mutateBy("change-argument", graph, swarmAround(graph, generation), random, generation.onTrial);
  // The flags are what chooses the code at fault.
  auto node = graph.nodes.begin();
  for (const Node& old : before.nodes) {
    node = std::ranges::find(node, graph.nodes.end(), old.op, &Node::op);
    if (node == graph.nodes.end()) return "";
    for (size_t k = 0; k < old.args.size() && k <= node->args.size(); ++k) {
      const Arg& arg = old.args[k].arg;
      if (k == node->args.size()) {
        // The values have other names by now.
        if (!Node{{}, old.op, {old.args[k]}}.operands().empty()) break;
        node->args.push_back(old.args[k]);
      }
      if ((arg.is<bool>() || arg.is<std::string>() || arg.is<DType>()) && old.args[k].keyword == node->args[k].keyword)
        node->args[k].arg = arg;
    }
    ++node;
  }
  return graph.inputs.empty() ? "" : formatType(graph.inputs.front().type);
}

std::string withSituation(Graph& graph, const Generation& generation) {
  const Situation& situation = situations()[generation.random.below(situations().size())];
  return putInto(situation, graph, generation) ? std::string(situation.name) : "";
}

constexpr auto kChanges = std::to_array<std::pair<std::string_view, Change>>({
    {"views", withView},
    {"operators", withSibling},
    {"dtypes", withDType},
    {"sizes", withSize},
    {"ranks", withRank},
    {"numbers", withNumber},
    {"arguments", withArgument},
    {"sizes and arguments at once", withTypicalCalls},
    {"values", withValues},
    {"situations", withSituation},
    {"further steps", withFurtherOperator},
});

int64_t largestInputOf(const Graph& graph) {
  int64_t largest = 0;
  forEachInput(graph, [&](const Input& input) { largest = std::max(largest, elementCount(input.type.shape)); });
  return largest;
}

bool isAccepted(const Graph& graph) {
  for (size_t call = 0; call < graph.callCount(); ++call) {
    if (!acceptsCall(graph, call)) return false;
  }
  return true;
}

}  // namespace

std::vector<Neighbour> neighboursOf(const NeighbourOrders& orders, const TrialHook& onTrial) {
  Random random(orders.seed);
  const Graph parent = parseGraph(orders.parent);
  const Generation generation{.random = random, .onTrial = onTrial, .filter = orders.filter, .target = orders.target};
  onTrial(parent);
  const bool isValid = !traceEager(parent).failure;
  // Its own operators may be none that the builder would dare to run.
  const bool isCautious = isAccepted(parent);
  // Judging a large one takes as long as compiling dozens.
  const int64_t mostElements = std::max(2 * kSmallTensor, largestInputOf(parent));
  std::vector<Neighbour> neighbours;
  for (size_t i = 0; i < orders.tries && !parent.nodes.empty(); ++i) {
    const auto& [respect, change] = kChanges[i % kChanges.size()];
    try {
      Graph graph = parent;
      const std::string label = change(graph, generation);
      renumber(graph);
      // The parser knows all the rules of a sound graph.
      const std::string text = printGraph(parseGraph(printGraph(graph)));
      if (label.empty() || !orders.filter.admits(graph) || largestInputOf(graph) > mostElements) continue;
      onTrial(graph);
      if (isCautious ? isAccepted(graph) : traceEager(graph).failure.has_value() != isValid)
        neighbours.push_back({text, std::string(respect), label});
    } catch (const EagerError&) {
      continue;
    } catch (const InputError&) {
      continue;
    }
  }
  return neighbours;
}

}  // namespace tensift
