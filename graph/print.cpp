#include <fmt/ranges.h>

#include <ranges>

#include "graph/text.h"

namespace tensift {
namespace {

std::string printArg(const Graph& graph, const Arg& arg) {
  if (const auto* ref = arg.as<Ref>()) return ref->name;
  if (const auto* symbol = arg.as<Symbol>()) return symbol->name;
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
  if (input.isNumber) return fmt::format("input {} = {}\n", input.name, printArg({}, numberOf(input)));
  const auto list = [&](const std::vector<Cell>& cells) {
    const auto print = [&](Cell cell) { return formatCell(input.type.dtype, cell); };
    return fmt::format("[{}]", fmt::join(cells | std::views::transform(print), ", "));
  };
  std::string line = fmt::format("input {} {}", input.name, formatType(input.type));
  if (!input.shares.empty()) {
    line += " shares=" + input.shares;
  } else if (input.values) {
    line += " values=" + list(*input.values);
  } else {
    line += fmt::format(" seed={}", static_cast<int64_t>(input.seed));
    if (input.range) line += fmt::format(" range=[{},{}]", input.range->first, input.range->second);
    if (!input.specials.empty()) line += " special=" + list(input.specials);
  }
  if (input.strides) line += fmt::format(" strides=[{}]", fmt::join(*input.strides, ","));
  if (input.offset != 0) line += fmt::format(" offset={}", input.offset);
  if (input.requiresGrad) line += " requires_grad";
  if (!input.dynamicDims.empty()) line += fmt::format(" dynamic=[{}]", fmt::join(input.dynamicDims, ","));
  return line + "\n";
}

std::string printBody(const Graph& graph, const std::vector<Node>& nodes, const std::vector<std::string>& outputs,
                      std::string_view indent) {
  const auto print = [&](const NamedArg& named) { return printNamedArg(graph, named); };
  std::string text;
  for (const Node& node : nodes) {
    text += fmt::format("{}{} = {}({})\n", indent, fmt::join(node.results, ", "), node.op,
                        fmt::join(node.args | std::views::transform(print), ", "));
  }
  return text + fmt::format("{}return {}\n", indent, fmt::join(outputs, ", "));
}

}  // namespace

std::string printGraph(const Graph& graph) {
  std::string text = fmt::format("tensift-graph {}\n", kGraphFormatVersion);
  for (const NamedArg& option : graph.options) text += fmt::format("option {}\n", printNamedArg(graph, option));
  if (graph.gradMode != GradMode::Enabled) {
    text += fmt::format("with {}\n", kGradModeNames[static_cast<size_t>(graph.gradMode)]);
  }
  if (graph.autocast) text += fmt::format("with autocast={}\n", info(*graph.autocast).name);
  for (const Function& function : graph.functions) {
    text += fmt::format("function {}({}){}\n", function.name, fmt::join(function.parameters, ", "),
                        function.hasOutVariant ? " out_variant" : "");
    text += printBody(graph, function.nodes, function.outputs, "  ");
  }
  for (const Input& input : graph.inputs) text += printInput(input);
  text += printBody(graph, graph.nodes, graph.outputs, "");
  if (graph.backward) text += "backward\n";
  for (const auto& call : graph.furtherCalls) {
    text += "call\n";
    for (const Input& input : call) text += printInput(input);
  }
  return text;
}

}  // namespace tensift
