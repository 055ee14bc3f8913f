#include "graph/ir/graph.h"

#include <algorithm>

namespace tensift {

Arg integerList(const Shape& values) {
  Arg::List list;
  for (const int64_t value : values) list.push_back({value});
  return {std::move(list)};
}

Input numberInput(std::string name, const Arg& number) {
  Input input{.name = std::move(name), .type = {DType::I64, {}}, .isNumber = true};
  if (const auto* real = number.as<double>()) {
    input.type.dtype = DType::F64;
    input.values = {realCell(*real)};
  } else if (const auto* flag = number.as<bool>()) {
    input.type.dtype = DType::Bool;
    input.values = {*flag ? 1 : 0};
  } else {
    input.values = {*number.as<int64_t>()};
  }
  return input;
}

Arg numberOf(const Input& input) {
  const Cell cell = input.values->front();
  if (input.type.dtype == DType::Bool) return {cell != 0};
  return isFloat(input.type.dtype) ? Arg{asReal(cell)} : Arg{cell};
}

bool Node::mutates() const {
  const std::string_view name = isCustom() ? op : baseName();
  return (name.ends_with('_') && !name.ends_with("__")) || keyword("out") != nullptr;
}

const Arg* Node::keyword(std::string_view name) const {
  const auto found = std::ranges::find(args, name, &NamedArg::keyword);
  return found == args.end() ? nullptr : &found->arg;
}

std::vector<std::string> Node::callees() const {
  if (isCustom()) return {op.substr(kCustomPrefix.size())};
  if (op != kCond) return {};
  return {args[1].arg.as<Symbol>()->name, args[2].arg.as<Symbol>()->name};
}

std::vector<std::string> Node::operands() const {
  std::vector<std::string> names;
  forEachRef(*this, [&](const Ref& ref) { names.push_back(ref.name); });
  return names;
}

std::vector<Input> Graph::inputsOfCall(size_t call) const {
  std::vector<Input> result = inputs;
  if (call == 0) return result;
  for (const Input& changed : furtherCalls[call - 1]) *std::ranges::find(result, changed.name, &Input::name) = changed;
  return result;
}

std::vector<double> Graph::unevenCotangent(size_t output) const {
  if (const auto stated = cotangents.find(outputs[output]); stated != cotangents.end()) return stated->second;
  // A prime count of values that all differ, have both signs and are exact in bfloat16. python.cpp spells the same.
  std::vector<double> values(61);
  for (size_t i = 0; i < values.size(); ++i) values[i] = (static_cast<double>((output + i) * 37 % 61) - 20.5) / 16;
  return values;
}

bool Graph::mutates() const { return std::ranges::any_of(nodes, &Node::mutates); }

bool Graph::sharesRandomNumbers() const {
  const auto option = std::ranges::find(options, kSharedRandomOption, &NamedArg::keyword);
  return option != options.end() && option->arg.is<bool>() && *option->arg.as<bool>();
}

bool Graph::defines(std::string_view name) const {
  const auto has = [&](const std::vector<std::string>& names) { return std::ranges::count(names, name) > 0; };
  const auto isInFunction = [&](const Function& function) {
    return function.name == name || has(function.parameters) ||
           std::ranges::any_of(function.nodes, has, &Node::results);
  };
  return std::ranges::count(inputs, name, &Input::name) > 0 || std::ranges::any_of(nodes, has, &Node::results) ||
         std::ranges::any_of(functions, isInFunction);
}

const Function* Graph::findFunction(std::string_view name) const {
  const auto found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : &*found;
}

}  // namespace tensift
