// Situations that change what a program is given, what it returns, and how it is called.

#include "emit/python.h"
#include "fuzz/generate/inputs.h"
#include "fuzz/generate/settings.h"
#include "fuzz/situations/rewrites.h"
#include "fuzz/situations/situations.h"
#include "graph/ir/edit.h"
#include "graph/ir/settings.h"
#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

template <typename Fits>
std::vector<Input*> inputsThat(std::vector<Input>& inputs, const Fits& fits) {
  std::vector<Input*> found;
  for (Input& input : inputs) {
    if (!input.isNumber && fits(input)) found.push_back(&input);
  }
  return found;
}

bool holdsFloats(const Input& input) { return isFloat(input.type.dtype) && !isStorageOnly(input.type.dtype); }

bool hasOwnStorage(const Input& input, const std::vector<Input>& all) {
  return input.shares.empty() && std::ranges::count(all, input.name, &Input::shares) == 0;
}

// False if no input has a layout to change.
bool changeLayouts(std::vector<Input>& inputs, Random& random) {
  const std::vector<Input*> candidates = inputsThat(
      inputs, [&](const Input& input) { return elementCount(input.type.shape) > 1 && hasOwnStorage(input, inputs); });
  if (candidates.empty()) return false;
  // As after a module's `to(memory_format=...)`.
  const bool areAllChannelsLast = random.chance(0.4);
  const Input* chosen = random.pick(candidates);
  for (Input* input : candidates) {
    if (areAllChannelsLast && input->type.rank() >= 4) {
      input->strides = channelsLastStrides(input->type.shape);
    } else if (input == chosen || random.chance(0.25)) {
      addOddLayout(random, *input);
    }
  }
  return true;
}

// The same memory under two names, whole or shifted. False if no two inputs fit.
bool makeOverlap(std::vector<Input>& inputs, Random& random) {
  std::vector<std::pair<const Input*, Input*>> pairs;
  const std::vector<Input*> free = inputsThat(inputs, [&](const Input& input) { return hasOwnStorage(input, inputs); });
  for (Input* second : free) {
    for (const Input* first : free) {
      if (first < second && first->type == second->type && !first->type.shape.empty())
        pairs.emplace_back(first, second);
    }
  }
  if (pairs.empty()) return false;
  const auto [first, second] = random.pick(pairs);
  const auto shift = random.oneOf<int64_t>({0, 0, 1, first->layoutStrides().front()});
  *second = {.name = second->name,
             .type = second->type,
             .strides = first->strides,
             .offset = first->offset + shift,
             .shares = first->name};
  return true;
}

// Some uses of one input go to a new one of its type.
void splitInput(Graph& graph, Random& random) {
  if (graph.inputs.empty()) return;
  Input twin = random.pick(graph.inputs);
  const std::string original = std::exchange(twin.name, "twin");
  for (Node& node : graph.nodes) {
    forEachRef(node, [&](Ref& ref) { ref.name = ref.name == original && random.chance(0.5) ? twin.name : ref.name; });
  }
  ++twin.seed;
  graph.inputs.push_back(std::move(twin));
  removeUnusedDeclarations(graph);
  renumber(graph);
}

bool isCalledOnce(const Graph& graph) { return graph.furtherCalls.empty(); }

// The inputs whose memory is neither written to nor returned.
std::vector<Input*> inputsOnlyRead(Graph& graph) {
  EagerSession session(graph);
  session.addInputs(graph.inputs);
  std::vector<std::string> reachable = graph.outputs;
  for (const Node& node : graph.nodes) {
    session.run(node);
    if (node.mutates()) std::ranges::copy(node.results, std::back_inserter(reachable));
  }
  return inputsThat(graph.inputs, [&](const Input& input) {
    return std::ranges::none_of(reachable, [&](const auto& name) { return session.shareStorage(name, input.name); });
  });
}

}  // namespace

bool onlyReadsWeights(const Graph& graph) {
  const auto weights = std::ranges::count(graph.inputs, true, &Input::isParameter);
  if (weights == 0) return true;
  Graph copy = graph;
  return std::ranges::count(inputsOnlyRead(copy), true, &Input::isParameter) == weights;
}

// What is returned has a buffer of its own, which can be neither fused away nor reused.
std::optional<Graph> withOtherOutputs(Graph graph, const Generation& generation) {
  Random& random = generation.random;
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) names.insert(names.end(), 2, node.results.front());
  for (const Input* input : inputsThat(graph.inputs, [](const Input&) { return true; })) names.push_back(input->name);
  for (int64_t more = random.oneOf({1, 1, 2}); more > 0; --more) {
    const std::string& name = random.pick(names);
    if (std::ranges::count(graph.outputs, name) == 0 || random.chance(0.2)) graph.outputs.push_back(name);
  }
  return graph;
}

std::optional<Graph> withOddLayouts(Graph graph, const Generation& generation) {
  if (!isCalledOnce(graph) || !changeLayouts(graph.inputs, generation.random)) return std::nullopt;
  return graph;
}

std::optional<Graph> withOverlappingInputs(Graph graph, const Generation& generation) {
  if (!graph.mutates() || !isCalledOnce(graph)) return std::nullopt;
  if (makeOverlap(graph.inputs, generation.random)) return graph;
  splitInput(graph, generation.random);
  if (!makeOverlap(graph.inputs, generation.random)) throw EagerError("no two inputs fit");
  return graph;
}

// What is saved, and what is computed again, depends on which inputs need a gradient.
std::optional<Graph> withBackward(Graph graph, const Generation& generation) {
  Random& random = generation.random;
  const std::vector<Input*> floats = inputsThat(
      graph.inputs, [&](const Input& input) { return holdsFloats(input) && hasOwnStorage(input, graph.inputs); });
  // A custom operator has no formula for its gradient.
  if (generation.target.lacksGradients || graph.backward || graph.gradMode != GradMode::Enabled || floats.empty() ||
      !isCalledOnce(graph) || std::ranges::any_of(graph.nodes, &Node::isCustom))
    return std::nullopt;
  graph.backward = true;
  const double share = graph.mutates() ? random.oneOf({0.0, 0.3}) : random.oneOf({0.0, 0.5, 1.0, 1.0});
  if (share == 0 && random.chance(0.6)) {
    // A learnt scale of the result, behind which every step is a plain one whose values are saved.
    const DType dtype = floats.front()->type.dtype;
    graph.inputs.push_back({.name = "scale", .type = {dtype, {}}, .values = {{realCell(1.5)}}, .requiresGrad = true});
    auto scaled = graph.nodes.begin() + random.below(graph.nodes.size());
    const std::string value = scaled->results.front();
    for (Node& later : std::ranges::subrange(scaled + 1, graph.nodes.end()))
      forEachRef(later, [&](Ref& ref) { ref.name = ref.name == value && !later.mutates() ? "scaled" : ref.name; });
    graph.nodes.insert(scaled + 1, {{"scaled"}, "mul", {{"", {Ref{value}}}, {"", {Ref{"scale"}}}}});
    std::ranges::replace(graph.outputs, value, "scaled");
    if (!usedNames(graph).contains("scaled")) graph.outputs.emplace_back("scaled");
    renumber(graph);
    return graph;
  }
  for (Input* input : floats) input->requiresGrad = random.chance(share);
  random.pick(floats)->requiresGrad = true;
  return graph;
}

std::optional<Graph> withOverwrittenInput(Graph graph, const Generation& generation) {
  const std::vector<Input*> floats = inputsThat(graph.inputs, [&](const Input& input) {
    return holdsFloats(input) && !input.strides && hasOwnStorage(input, graph.inputs);
  });
  if (!graph.backward || !isCalledOnce(graph) || floats.empty()) return std::nullopt;
  generation.random.pick(floats)->isOverwritten = true;
  return graph;
}

std::optional<Graph> withFrozenWeights(Graph graph, const Generation& generation) {
  if (!generation.target.takesInductorOptions || graph.backward || !graph.options.empty() || !isCalledOnce(graph))
    return std::nullopt;
  std::vector<Input*> weights = inputsOnlyRead(graph);
  std::erase_if(weights, [&](const Input* input) {
    return input == graph.inputs.data() || !holdsFloats(*input) || !hasOwnStorage(*input, graph.inputs);
  });
  if (weights.empty()) return std::nullopt;
  for (Input* weight : weights) weight->isParameter = true;
  graph.gradMode = GradMode::NoGrad;
  graph.options = {{"freezing", {true}}, {"dynamo.prepare_freezing", {true}}};
  return graph;
}

std::optional<Graph> withSubclass(Graph graph, const Generation& generation) {
  const auto isPlain = [&](const Input& input) { return !input.requiresGrad && hasOwnStorage(input, graph.inputs); };
  if (!generation.target.takesSubclasses || !graph.options.empty() || !std::ranges::all_of(graph.inputs, isPlain))
    return std::nullopt;
  graph.options.push_back({std::string(kSubclassOption), {true}});
  return graph;
}

std::optional<Graph> withContext(Graph graph, const Generation& generation) {
  Random& random = generation.random;
  if (hasContext(graph)) return std::nullopt;
  // Autocast would reach into the body of a custom operator in eager only.
  if (graph.functions.empty() && generation.filter.dtypes.empty() && (graph.backward || random.chance(0.5))) {
    graph.autocast = random.oneOf({DType::BF16, DType::BF16, DType::F16});
  } else if (!graph.backward) {
    graph.gradMode = random.oneOf({GradMode::NoGrad, GradMode::Inference});
  }
  return hasContext(graph) ? std::optional(graph) : std::nullopt;
}

std::optional<Graph> withOptions(Graph graph, const Generation& generation) {
  if (!generation.target.takesInductorOptions || !graph.options.empty()) return std::nullopt;
  while (graph.options.empty()) addInductorOptions(generation.random, graph);
  return graph;
}

std::optional<Graph> withOtherLayoutLater(Graph graph, const Generation& generation) {
  if (!isCalledOnce(graph) || !changeLayouts(graph.furtherCalls.emplace_back(graph.inputs), generation.random))
    return std::nullopt;
  return graph;
}

std::optional<Graph> withOverlapLater(Graph graph, const Generation& generation) {
  if (!graph.mutates() || !isCalledOnce(graph) ||
      !makeOverlap(graph.furtherCalls.emplace_back(graph.inputs), generation.random))
    return std::nullopt;
  // A guard may be missing either way round.
  if (generation.random.chance(0.3)) std::swap(graph.inputs, graph.furtherCalls.front());
  return graph;
}

// Dynamo takes a number for a constant at first, and for a symbol once it has changed.
std::optional<Graph> withOtherNumberLater(Graph graph, const Generation& generation) {
  Random& random = generation.random;
  std::vector<Arg*> numbers;
  for (Node& node : graph.nodes) {
    for (NamedArg& named : node.args) {
      const Param* param = paramOf(node, named);
      const bool isFree = param != nullptr && (param->role == Role::Number || param->mayBeNumber);
      if (named.arg.is<double>() || (isFree && named.arg.is<int64_t>())) numbers.push_back(&named.arg);
    }
  }
  if (numbers.empty() || !isCalledOnce(graph)) return std::nullopt;
  const Arg first = std::exchange(*random.pick(numbers), {Ref{"number"}});
  graph.inputs.push_back(numberInput("number", first));
  for (const int64_t factor : {2, 3}) {
    const Arg next = first.is<double>() ? Arg{(*first.as<double>() / 2) + (0.125 * factor)}
                                        : Arg{(*first.as<int64_t>() / 2) + factor};
    graph.furtherCalls.push_back({numberInput("number", next)});
  }
  renumber(graph);
  return graph;
}

}  // namespace tensift
