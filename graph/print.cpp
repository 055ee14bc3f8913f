#include <fmt/ranges.h>

#include <ranges>

#include "graph/text.h"

namespace tensift {
namespace {

std::string printArg(const Graph& graph, const Arg& arg) {
  if (const auto* ref = arg.as<Ref>()) return ref->name;
  if (const auto* flag = arg.as<bool>()) return *flag ? "true" : "false";
  if (const auto* integer = arg.as<int64_t>()) return std::to_string(*integer);
  if (const auto* real = arg.as<double>()) return formatCell(DType::F64, realCell(*real));
  if (const auto* text = arg.as<std::string>()) {
    return fmt::format("{0}{1}{0}", text->find('"') == std::string::npos ? '"' : '\'', *text);
  }
  if (const auto* dtype = arg.as<DType>()) {
    // A value named f16 hides the short spelling.
    const DTypeInfo& type = info(*dtype);
    return graph.defines(type.name) ? fmt::format("torch.{}", type.torchName) : std::string(type.name);
  }
  if (const auto* list = arg.as<Arg::List>()) {
    const auto print = [&](const Arg& item) { return printArg(graph, item); };
    return fmt::format("[{}]", fmt::join(*list | std::views::transform(print), ", "));
  }
  return "none";
}

std::string printNamedArg(const Graph& graph, const NamedArg& named) {
  return (named.keyword.empty() ? "" : named.keyword + "=") + printArg(graph, named.arg);
}

std::string printInput(const Input& input) {
  std::string line = fmt::format("input {} {}", input.name, formatType(input.type));
  if (!input.shares.empty()) {
    line += " shares=" + input.shares;
  } else if (input.values) {
    const auto print = [&](Cell cell) { return formatCell(input.type.dtype, cell); };
    line += fmt::format(" values=[{}]", fmt::join(*input.values | std::views::transform(print), ", "));
  } else {
    line += fmt::format(" seed={}", static_cast<int64_t>(input.seed));
    if (input.range) line += fmt::format(" range=[{},{}]", input.range->first, input.range->second);
  }
  if (input.strides) line += fmt::format(" strides=[{}]", fmt::join(*input.strides, ","));
  if (input.offset != 0) line += fmt::format(" offset={}", input.offset);
  if (input.requiresGrad) line += " requires_grad";
  if (!input.dynamicDims.empty()) line += fmt::format(" dynamic=[{}]", fmt::join(input.dynamicDims, ","));
  return line + "\n";
}

}  // namespace

std::string printGraph(const Graph& graph) {
  const auto print = [&](const NamedArg& named) { return printNamedArg(graph, named); };
  std::string text = fmt::format("tensift-graph {}\n", kGraphFormatVersion);
  for (const NamedArg& option : graph.options) text += fmt::format("option {}\n", print(option));
  for (const Input& input : graph.inputs) text += printInput(input);
  for (const Node& node : graph.nodes) {
    text += fmt::format("{} = {}({})\n", fmt::join(node.results, ", "), node.op,
                        fmt::join(node.args | std::views::transform(print), ", "));
  }
  text += fmt::format("return {}\n", fmt::join(graph.outputs, ", "));
  if (graph.backward) text += "backward\n";
  for (const auto& call : graph.furtherCalls) {
    text += "call\n";
    for (const Input& input : call) text += printInput(input);
  }
  return text;
}

}  // namespace tensift
