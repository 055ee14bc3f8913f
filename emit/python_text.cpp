#include "emit/python_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "graph/ir/sizes.h"
#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

const std::set<std::string_view> kKeywords{
    "__debug__", "and",      "as",     "assert",  "async", "await", "break",  "class", "continue", "def",  "del",
    "elif",      "else",     "except", "finally", "for",   "from",  "global", "if",    "import",   "in",   "is",
    "lambda",    "nonlocal", "not",    "or",      "pass",  "raise", "return", "try",   "while",    "with", "yield"};

// The emitted functions need these for themselves.
const std::set<std::string_view> kOwnNames{"F",   "Path", "__file__", "bytearray", "complex", "inf",
                                           "max", "min",  "nan",      "out",       "sys",     "torch"};

bool isReserved(std::string_view name) { return kKeywords.contains(name) || kOwnNames.contains(name); }

// Such as sum(x), whose public function takes `out` only together with a dimension.
bool leavesOutDimension(const Node& node, const Operator& row) {
  const auto isDimension = [](const Param& param) {
    return param.keyword.empty() && (param.role == Role::Dim || param.role == Role::Dims);
  };
  const auto givenCount = std::ranges::count(node.args, "", &NamedArg::keyword);
  return node.keyword("dim") == nullptr && std::ranges::any_of(row.params | std::views::drop(givenCount), isDimension);
}

// The public function takes what the catalogue's row describes; anything more may only exist in ATen.
std::string spellingOf(const Node& node) {
  if (node.op == kCond) return "torch.cond";
  std::string inAten = fmt::format("{}{}", kAten, node.op);
  const Operator* row = findOperator(node.op);
  if (row == nullptr || node.op != node.baseName() || node.args.empty() || !node.args[0].keyword.empty() ||
      node.keyword("self") != nullptr ||
      std::ranges::count(node.args, "", &NamedArg::keyword) > std::ranges::count(row->params, "", &Param::keyword)) {
    return inAten;
  }
  std::string spelling = row->python();
  if (node.keyword("out") != nullptr)
    return row->pythonNamespace == kTorch && !leavesOutDimension(node, *row) ? spelling : inAten;
  if (node.writesEach()) return spelling + '_';
  const bool isInPlace = node.op != row->name;
  if (!isInPlace && row->pythonNamespace != kMethod) return spelling;
  const bool isMethod = row->pythonNamespace == kMethod || spelling == fmt::format("{}{}", kTorch, row->name);
  return isMethod && node.args[0].arg.is<Ref>() ? "." + node.op : inAten;
}

}  // namespace

std::string torchDType(DType dtype) { return fmt::format("torch.{}", info(dtype).torchName); }

std::string PythonText::unusedName(std::string name) const {
  while (isReserved(name) || graph_.defines(name)) name += '_';
  return name;
}

std::string PythonText::variable(const std::string& name) const { return isReserved(name) ? unusedName(name) : name; }

std::string PythonText::variables(const std::vector<std::string>& names) const {
  const auto rename = [&](const std::string& name) { return variable(name); };
  return fmt::to_string(fmt::join(names | std::views::transform(rename), ", "));
}

std::string PythonText::inputVariables() const {
  const auto names = graph_.inputs | std::views::transform(&Input::name);
  return variables({names.begin(), names.end()});
}

std::string PythonText::value(const Arg& arg) const {
  if (const auto* ref = arg.as<Ref>()) return variable(ref->name);
  if (const auto* read = arg.as<ReadNumber>()) return spelled(*read, std::bind_front(&PythonText::variable, this));
  if (const auto* flag = arg.as<bool>()) return *flag ? "True" : "False";
  if (const auto* integer = arg.as<int64_t>()) return std::to_string(*integer);
  if (const auto* real = arg.as<double>()) return formatCell(DType::F64, realCell(*real));
  if (const auto* text = arg.as<std::string>()) return pythonString(*text);
  if (const auto* dtype = arg.as<DType>()) return torchDType(*dtype);
  if (const auto* symbol = arg.as<Symbol>()) {
    return graph_.findFunction(symbol->name) != nullptr ? functionName(symbol->name) : symbol->name;
  }
  if (const auto* list = arg.as<Arg::List>()) {
    const auto spell = [&](const Arg& item) { return value(item); };
    return fmt::format("[{}]", fmt::join(*list | std::views::transform(spell), ", "));
  }
  return "None";
}

std::string PythonText::argument(const NamedArg& named) const {
  if (named.keyword.empty()) return value(named.arg);
  // ATen has arguments called `from`.
  if (kKeywords.contains(named.keyword)) {
    return fmt::format("**{{{}: {}}}", pythonString(named.keyword), value(named.arg));
  }
  return fmt::format("{}={}", named.keyword, value(named.arg));
}

std::string PythonText::statement(const Node& node) const {
  std::string callee = node.isCustom() ? "torch.ops.custom." + variable(node.callees().front()) : spellingOf(node);
  std::vector<std::string> args;
  args.reserve(node.args.size());
  for (const NamedArg& named : node.args) args.push_back(argument(named));
  if (callee.starts_with('.')) {
    callee.insert(0, args.front());
    args.erase(args.begin());
  }
  const std::string call = fmt::format("{}({})", callee, fmt::join(args, ", "));
  const std::string results = variables(node.results);
  // PyTorch wants a custom operator that mutates to return nothing.
  if (node.isCustom() && node.mutates())
    return fmt::format("    {}\n    {} = {}\n", call, results,
                       fmt::join(args | std::views::take(node.results.size()), ", "));
  if (node.writesEach() && !args.empty())
    return fmt::format("    {}\n    [{}] = {}\n", call, results, value(node.args.front().arg));
  const Operator* row = findOperator(node.op);
  const bool unpacks = row != nullptr && row->returnsList && node.results.size() == 1;
  return fmt::format("    {} = {}\n", unpacks ? fmt::format("({},)", results) : results, call);
}

std::string PythonText::statements(const std::vector<Node>& nodes) const {
  std::string text;
  for (const Node& node : nodes) text += statement(node);
  return text;
}

}  // namespace tensift
