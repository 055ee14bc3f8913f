#include "capture/traced_graph.h"

#include <fmt/format.h>
#include "graph/ir/imitation.h"
#include "graph/ir/inert.h"
#include "graph/ir/input_rules.h"
#include "graph/ir/settings.h"
#include "graph/text/value_reader.h"
#include "outcome/json.h"

namespace tensift {
namespace {

// Nothing for a dtype, layout or memory format that a graph does not have.
std::optional<Arg> argumentOf(const Json& json) {
  if (json.is_null()) return Arg{};
  if (json.is_boolean()) return Arg{json.get<bool>()};
  if (json.is_number()) return Arg{json.get<int64_t>()};
  if (json.is_string()) return Arg{json.get<std::string>()};
  if (json.contains("ref")) return Arg{Ref{json["ref"]}};
  if (json.contains("float")) return Arg{std::strtod(json["float"].get<std::string>().c_str(), nullptr)};
  if (json.contains("constant")) return torchConstant(json["constant"].get<std::string>());
  Arg::List list;
  for (const Json& item : json) {
    const std::optional<Arg> arg = argumentOf(item);
    if (!arg) return std::nullopt;
    list.push_back(*arg);
  }
  return Arg{std::move(list)};
}

Input inputOf(const Json& json) {
  Input input{.name = json.at("name"),
              .type = {},
              .offset = json.value("offset", int64_t{0}),
              .shares = json.value("shares", ""),
              .requiresGrad = json.value("requires_grad", false),
              .dynamicDims = json.value("dynamic", Shape())};
  if (json.contains("strides") && !json["strides"].is_null()) input.strides = json["strides"].get<Shape>();
  const Json& told = json.at("tensor");
  input.type = {parseDType(told.at("dtype").get<std::string>()).value(), told.at("shape")};
  return input;
}

// Gives the reason if a graph cannot hold them.
std::string addNodes(Graph& graph, const Json& nodes) {
  for (const Json& told : nodes) {
    Node& node = graph.nodes.emplace_back(Node{told.at("results"), told.at("op"), {}});
    Json arguments = Json::array();
    for (const Json& positional : told.at("args")) arguments.push_back(Json::array({"", positional}));
    arguments.insert(arguments.end(), told.at("keywords").begin(), told["keywords"].end());
    for (const Json& named : arguments) {
      const std::optional<Arg> arg = argumentOf(named.at(1));
      if (!arg) return fmt::format("a graph cannot state the argument {} of {}", dumpJson(named[1]), node.op);
      node.args.push_back({named.at(0), *arg});
    }
    if (std::string harm = harmIn(node); !harm.empty()) return harm;
  }
  return "";
}

// Its gradients are those of the sum of each output times what the script's own backward pass sent into it.
void addCotangents(Graph& graph, const Json& cotangents) {
  std::vector<std::string> products;
  for (const Json& entry : cotangents) {
    const std::string output = graph.outputs.at(products.size());
    const Tensor cotangent = entry;
    const std::string name = fmt::format("g{}", products.size());
    graph.inputs.push_back({.name = name, .type = cotangent.type, .values = cotangent.cells});
    products.push_back(name + "_product");
    graph.nodes.push_back({{products.back()}, "mul", {{"", {Ref{output}}}, {"", {Ref{name}}}}});
  }
  graph.outputs = products;
  graph.backward = true;
}

}  // namespace

Graph tracedSettings(const Json& trace) {
  Graph graph;
  for (const Json& option : trace.at("options")) {
    const NamedArg named{option.at(0), argumentOf(option.at(1)).value()};
    // A bug that needs one of the others stays a script.
    if (harmIn(named).empty()) graph.options.push_back(named);
  }
  for (const Setting& setting : allSettings()) {
    if (setting.isContext()) setting.read(trace.at("grad_mode").get<std::string>(), "", graph);
  }
  return graph;
}

std::optional<Node> tracedNode(const Json& node) {
  Graph graph;
  return addNodes(graph, Json::array({node})).empty() ? std::optional(graph.nodes.front()) : std::nullopt;
}

void disguise(Input& input, const std::vector<Cell>& cells) {
  constexpr double kLargestPlainInteger = 64;
  imitate(input, cells);
  if (!isFloat(input.type.dtype) && input.range && input.range->first >= 0 &&
      input.range->second > kLargestPlainInteger)
    input.range = {0, std::exp2(std::floor(std::log2(input.range->second)))};
}

Input seededInput(const Json& declaration) {
  Input input = inputOf(declaration);
  input.offset = 0;
  disguise(input, declaration.at("tensor").get<Tensor>().cells);
  return input;
}

TracedGraph tracedGraph(const Json& trace, const Json& cotangents) {
  Graph graph = tracedSettings(trace);
  bool isSampled = false;
  for (const Json& told : trace.at("inputs")) {
    Input& input = graph.inputs.emplace_back(inputOf(told));
    input.seed = graph.inputs.size();
    if (!input.shares.empty()) continue;
    Tensor tensor = told["tensor"];
    if (isAbridged(tensor)) {
      isSampled = true;
      disguise(input, tensor.cells);
    } else {
      input.values = std::move(tensor.cells);
    }
  }
  // A sampled graph is checked once it has been scaled down.
  for (const Input& input : graph.inputs) {
    const std::string fault = isSampled ? "" : findInputFault(input, graph.inputs);
    if (!fault.empty()) return {.refusal = "a graph cannot state one of its inputs: " + fault};
  }
  if (std::string refusal = addNodes(graph, trace.at("nodes")); !refusal.empty())
    return {.refusal = std::move(refusal)};
  graph.outputs = trace.at("outputs");
  if (!cotangents.empty()) addCotangents(graph, cotangents);
  return {std::move(graph)};
}

std::optional<Graph> patternGraph(const Json& pattern) {
  Graph graph;
  std::ranges::transform(pattern.at("inputs"), std::back_inserter(graph.inputs), inputOf);
  return addNodes(graph, pattern.at("nodes")).empty() ? std::optional(std::move(graph)) : std::nullopt;
}

}  // namespace tensift
