#include "compiler/ir/print.h"

#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

namespace tensift::compiler {
namespace {

// In the order of Primitive::Kind.
constexpr auto kKindNames =
    std::to_array<std::string_view>({"storage", "generate", "map", "remap", "gather", "scatter", "reduce", "scan",
                                     "sort", "call", "result", "clone", "write"});

struct Infix {
  std::string_view sign;
  int precedence;
};

const std::map<Op, Infix> kInfixes{{Op::Equal, {"==", 1}}, {Op::Less, {"<", 1}}, {Op::Add, {"+", 2}},
                                   {Op::Sub, {"-", 2}},    {Op::Mul, {"*", 3}},  {Op::Div, {"/", 3}},
                                   {Op::Mod, {"%", 3}}};

template <typename Items, typename Print>
std::string joined(const Items& items, const Print& print, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(print(item));
  return fmt::to_string(fmt::join(parts, separator));
}

template <typename Items>
std::string printAll(const Items& exprs) {
  return joined(exprs, [](Expr expr) { return print(expr); });
}

std::string printInside(Expr expr, int precedence) {
  const auto infix = kInfixes.find(expr->op);
  return infix != kInfixes.end() && infix->second.precedence < precedence ? "(" + print(expr) + ")" : print(expr);
}

std::string printIds(const Ids& ids, char prefix) {
  return joined(ids, [&](Id id) { return fmt::format("{}{}", prefix, id); });
}

std::string printType(DType dtype, const Exprs& shape, Form form) {
  return fmt::format("{}{}[{}]", form == Form::Sparse ? "sparse " : "", info(dtype).name, printAll(shape));
}

// A load in the index of a primitive stands for one of its operands.
std::string printIndex(const Primitive& node, Expr index) {
  return index->op == Op::Load ? fmt::format("t{}", node.operands[index->payload]) : print(index);
}

std::string printDefinition(const Primitive& node, const Graph& source) {
  std::string name(kKindNames[static_cast<size_t>(node.kind)]);
  if (node.op) name = node.kind == Kind::Map ? nameOf(*node.op) : fmt::format("{}.{}", name, nameOf(*node.op));
  if (node.kind == Kind::Storage || node.kind == Kind::Result) name += fmt::format(" {}", node.number);
  if (node.kind == Kind::Sort && node.number != 0) name += ".descending";
  if (node.kind == Kind::Map && node.number != 0) name += ".again";
  if (node.kind == Kind::Call) name += " " + source.nodes[node.number].op;
  if (!node.operands.empty()) name += fmt::format("({})", printIds(node.operands, 't'));
  const std::string indices = joined(node.indices, [&](Expr index) { return printIndex(node, index); });
  if (node.kind == Kind::Generate) return fmt::format("{} {}", name, indices);
  return node.kind >= Kind::Remap && node.kind <= Kind::Scatter ? fmt::format("{} at [{}]", name, indices) : name;
}

std::string printRanges(const Exprs& ranges, int64_t first) {
  return joined(variables(ranges.size(), first),
                [&](Expr each) { return fmt::format("{} < {}", print(each), print(ranges[each->payload - first])); });
}

std::string printLoop(const Loop& loop, const Graph& source) {
  if (!loop.isNest()) {
    const std::string sort = loop.number != 0 ? "sort.descending" : "sort";
    return fmt::format("{} = {}({})\n", printIds(loop.results, 'b'),
                       loop.kind == Loop::Kind::Sort ? sort : "call " + source.nodes[loop.number].op,
                       printIds(loop.operands, 'b'));
  }
  std::string text = loop.outer.empty() ? "once" : "for " + printRanges(loop.outer, 0);
  if (!loop.inner.empty()) {
    text += (loop.kind == Loop::Kind::Scan ? ", scanning " : ", over ") + printRanges(loop.inner, kFirstInner);
  }
  text += ":\n";
  for (const Store& store : loop.stores) {
    text += fmt::format("  {} {}= {}\n", print(store.place), store.combine ? nameOf(*store.combine) : "",
                        print(store.value));
  }
  return text;
}

}  // namespace

std::string print(Expr expr) {
  if (const auto infix = kInfixes.find(expr->op); infix != kInfixes.end()) {
    const auto [sign, precedence] = infix->second;
    return fmt::format("{} {} {}", printInside(expr[0], precedence), sign, printInside(expr[1], precedence + 1));
  }
  switch (expr->op) {
    case Op::Constant: return formatCell(expr->dtype, expr->payload);
    case Op::Symbol: return fmt::format("s{}", expr->payload);
    case Op::Variable: return fmt::format("{}{}", expr->payload < kFirstInner ? 'i' : 'r', expr->payload % kFirstInner);
    case Op::Load: return fmt::format("b{}[{}]", expr->payload, printAll(expr->operands));
    case Op::Reduce: return fmt::format("reduce.{}({})", nameOf(expr->combine()), print(expr[0]));
    case Op::Cast: return fmt::format("{}({})", info(expr->dtype).name, print(expr[0]));
    default: return fmt::format("{}({})", nameOf(expr->op), printAll(expr->operands));
  }
}

std::string print(const PrimitiveGraph& graph, const Graph& source) {
  std::string text;
  for (Id id = 0; id < graph.size(); ++id) {
    const Primitive& node = graph[id];
    if (node.kind != Kind::Write) text += fmt::format("t{}", id);
    if (node.kind != Kind::Write && node.kind != Kind::Call)
      text += ": " + printType(node.dtype, exprsOf(node.shape), node.form);
    text += fmt::format("{}{}\n", node.kind == Kind::Write ? "" : " = ", printDefinition(node, source));
  }
  return text + fmt::format("return {}\n", printIds(graph.outputs, 't'));
}

std::string print(const LoopProgram& program, const Graph& source) {
  std::string text;
  std::set<Id> declared;
  const auto declare = [&](const Ids& ids) {
    for (const Id id : ids) {
      const Buffer& buffer = program.buffers[id];
      if (!declared.insert(id).second) continue;
      text += fmt::format("b{}: {}", id, printType(buffer.dtype, buffer.shape, buffer.form));
      if (buffer.storage) text += fmt::format(" is storage {}", *buffer.storage);
      text += buffer.slot == id ? "\n" : fmt::format(" in the memory of b{}\n", buffer.slot);
    }
  };
  for (const Loop& loop : program.loops) {
    declare(readsOf(loop));
    declare(writesOf(loop));
    text += printLoop(loop, source);
  }
  declare(program.outputs);
  return text + fmt::format("return {}\n", printIds(program.outputs, 'b'));
}

}  // namespace tensift::compiler
