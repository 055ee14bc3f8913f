#include "fuzz/generate/function_calls.h"

#include <algorithm>

#include "fuzz/generate/inputs.h"
#include "graph/ir/edit.h"

namespace tensift {
namespace {

enum class Use { Functional, OutVariant, Mutating, Cond };

constexpr size_t kMaxBodyNodes = 3;

// A program whose first input has the primary operand's values, so that what runs in it will run as a function too.
std::optional<Graph> sampleBody(ProgramBuilder& outer, const std::string& primary, Use use) {
  Random& random = outer.random();
  ProgramBuilder builder(random, functionSwarm(outer.swarm()), {}, outer.onTrial(), random.between(1, kMaxBodyNodes));
  const std::string first =
      builder.addInput({.name = "", .type = outer.typeOf(primary), .values = outer.valueOf(primary).cells});
  std::string latest = first;
  while (const auto results =
             use == Use::Mutating ? builder.grow(first, ProgramBuilder::Form::InPlace) : builder.grow(latest)) {
    latest = results->front();
  }
  if (latest == first) return std::nullopt;
  // Returned, the first input is sure to stay a parameter.
  return builder.finish({first, latest});
}

Function functionOf(Graph body, const std::string& output, std::string name = "f") {
  Function function{std::move(name), {}};
  for (const Input& input : body.inputs) function.parameters.push_back(input.name);
  body.outputs = {output};
  removeDeadCode(body);
  function.nodes = std::move(body.nodes);
  function.outputs = {output};
  return function;
}

Arg::List sampleArguments(ProgramBuilder& builder, const std::string& primary, const Graph& body) {
  Arg::List arguments{{Ref{primary}}};
  for (auto input = body.inputs.begin() + 1; input != body.inputs.end(); ++input) {
    const Operand& other = builder.random().pick(builder.operands());
    const bool reuses = other.type == input->type && other.name != primary;
    arguments.push_back({Ref{reuses ? other.name : builder.addInput(*input)}});
  }
  return arguments;
}

std::string samplePredicate(ProgramBuilder& builder) {
  const TensorType flag{DType::Bool, {}};
  const auto existing = std::ranges::find(builder.operands(), flag, &Operand::type);
  if (existing != builder.operands().end()) return existing->name;
  return builder.addInput(sampleInput(builder.random(), builder.swarm(), flag));
}

}  // namespace

ProgramBuilder::Results growFunctionCall(ProgramBuilder& builder, const std::string& primary) {
  Random& random = builder.random();
  const Use use = random.oneOf({Use::Functional, Use::OutVariant, Use::Mutating, Use::Cond, Use::Cond});
  const std::optional<Graph> body = builder.typeOf(primary).sparse ? std::nullopt : sampleBody(builder, primary, use);
  if (!body) return std::nullopt;
  const std::string& first = body->outputs[0];
  Function function = use == Use::Mutating ? functionOf(*body, first, "f_") : functionOf(*body, body->outputs[1]);
  function.hasOutVariant = use == Use::OutVariant;
  const std::string name = builder.addFunction(std::move(function));
  const Arg::List arguments = sampleArguments(builder, primary, *body);
  Node node{{""}, std::string(kCustomPrefix) + name, {}};
  if (use != Use::Cond) {
    for (const Arg& argument : arguments) node.args.push_back({"", argument});
    return builder.adopt(std::move(node));
  }
  // The other branch stops earlier.
  const size_t steps = random.below(body->nodes.size());
  const std::string other =
      builder.addFunction(functionOf(*body, steps == 0 ? first : body->nodes[steps - 1].results.front()));
  node.op = kCond;
  node.args = {{"", {Ref{samplePredicate(builder)}}}, {"", {Symbol{name}}}, {"", {Symbol{other}}}, {"", {arguments}}};
  return builder.adopt(std::move(node));
}

}  // namespace tensift
