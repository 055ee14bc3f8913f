#include "targets/piecewise.h"

#include <algorithm>

#include "compiler/errors.h"
#include "graph/edit.h"
#include "oracle/eager.h"

namespace tensift {
namespace {

Input literalInput(const std::string& name, Tensor value) {
  return {.name = name, .type = value.type, .values = std::move(value.cells)};
}

// These nodes as a graph of their own, which returns what the rest of the program needs of them.
Graph pieceOf(const Graph& graph, size_t first, size_t last, const EagerSession& session) {
  Graph piece;
  piece.nodes.assign(graph.nodes.begin() + first, graph.nodes.begin() + last);
  NameSet needed(graph.outputs.begin(), graph.outputs.end());
  for (size_t i = last; i < graph.nodes.size(); ++i)
    forEachRef(graph.nodes[i], [&](const Ref& ref) { needed.insert(ref.name); });
  for (const Node& node : piece.nodes) {
    for (const std::string& name : node.operands()) {
      if (piece.defines(name)) continue;
      const auto input = std::ranges::find(graph.inputs, name, &Input::name);
      const bool standsAlone = input != graph.inputs.end() && input->shares.empty();
      piece.inputs.push_back(standsAlone ? *input : literalInput(name, session.valueOf(name)));
    }
    std::ranges::copy_if(node.results, std::back_inserter(piece.outputs),
                         [&](const std::string& name) { return needed.contains(name); });
  }
  return piece;
}

}  // namespace

std::vector<Tensor> runPiecewise(const Graph& graph, size_t call, const RunCompiled& runCompiled,
                                 const std::function<void()>& beforeEager) {
  Graph literal = graph;
  literal.inputs = graph.inputsOfCall(call);
  for (const Input& input : literal.inputs) {
    if (input.isNumber) inlineNumber(literal.nodes, input);
  }
  EagerSession session(graph, {Variation::Mode::Contiguous});
  session.addInputs(literal.inputs);
  for (size_t first = 0, last = literal.nodes.size(); first < literal.nodes.size();) {
    if (first == last) {
      beforeEager();
      session.run(graph.nodes[first++]);
      last = literal.nodes.size();
      continue;
    }
    try {
      const Graph piece = pieceOf(literal, first, last, session);
      std::vector<Tensor> results = runCompiled(piece);
      for (size_t i = 0; i < results.size(); ++i)
        session.addInputs({literalInput(piece.outputs[i], std::move(results[i]))});
      first = last;
    } catch (const compiler::Unsupported& refusal) {
      last = first + refusal.node;
    }
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const std::string& name : graph.outputs) outputs.push_back(session.valueOf(name));
  return outputs;
}

}  // namespace tensift
