#include "oracle/eager/eager.h"

#include <fmt/format.h>

#include "oracle/eager/allocator.h"
#include "outcome/outcome.h"
#include "support/text.h"

namespace tensift {
namespace {

Failure failureOf(const EagerError& error) { return {"RuntimeError", error.what(), "", std::string(kEagerStage)}; }

void runNode(EagerSession& session, const Node& node) {
  try {
    session.run(node);
  } catch (const EagerError& error) {
    const std::string line = node.position.line > 0 ? fmt::format(", line {}", node.position.line) : "";
    throw EagerError(fmt::format("{} ({}{})", firstLine(error.what()), node.op, line));
  }
}

void runCall(const Graph& graph, size_t call, Variation variation, const AfterNode& afterNode,
             std::vector<Observation>& observations) {
  const std::vector<Input> changedInputs = call == 0 ? std::vector<Input>() : graph.inputsOfCall(call);
  const std::vector<Input>& inputs = call == 0 ? graph.inputs : changedInputs;
  EagerSession session(graph, variation, call);
  session.addInputs(inputs);
  for (const Node& node : graph.nodes) {
    runNode(session, node);
    if (afterNode) afterNode(session, call, node);
  }
  if (graph.backward) session.backward(graph.outputs);

  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    observations.push_back({{Slot::Role::Output, call, i}, session.valueOf(graph.outputs[i])});
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].isNumber) continue;
    observations.push_back({{Slot::Role::InputAfter, call, i}, session.valueOf(inputs[i].name)});
    if (graph.backward && inputs[i].requiresGrad) {
      observations.push_back({{Slot::Role::Gradient, call, i}, session.gradientOf(inputs[i].name)});
    }
  }
  if (!graph.backward || !variation.withUneven) return;
  try {
    session.backwardUnevenly();
  } catch (const EagerError&) {
    // The other results stand.
    return;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].requiresGrad)
      observations.push_back({{Slot::Role::Gradient, call, i, true}, session.gradientOf(inputs[i].name)});
  }
}

RunResult runCalls(const Graph& graph, Variation variation, const AfterNode& afterNode) {
  RunResult result;
  result.observations.reserve(graph.outputs.size() + graph.inputs.size());
  // An earlier session's is not this program's.
  takeStrayWrite();
  try {
    for (size_t call = 0; call < graph.callCount(); ++call) {
      runCall(graph, call, variation, afterNode, result.observations);
    }
  } catch (const EagerError& error) {
    result.failure = failureOf(error);
  }
  if (takeStrayWrite()) {
    result.failure = {std::string(kStrayWrite), "it writes outside a tensor, which need not end the process", "",
                      std::string(kEagerStage)};
  }
  return result;
}

}  // namespace

RunResult runEager(const Graph& graph, Variation variation) { return runCalls(graph, variation, {}); }

RunResult watchEager(const Graph& graph, const AfterNode& afterNode) { return runCalls(graph, {}, afterNode); }

Trace traceEager(const Graph& graph) {
  Trace trace;
  try {
    EagerSession session(graph);
    session.addInputs(graph.inputs);
    for (const Input& input : graph.inputs) {
      if (!input.isNumber) trace.values[input.name] = session.valueOf(input.name);
    }
    for (const Node& node : graph.nodes) {
      runNode(session, node);
      for (const std::string& name : node.results) trace.values[name] = session.valueOf(name);
    }
  } catch (const EagerError& error) {
    trace.failure = failureOf(error);
  }
  return trace;
}

}  // namespace tensift
