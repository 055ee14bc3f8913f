#include "minimizer/minimizer.h"

#include <array>

#include "minimizer/passes.h"
#include "minimizer/run_ahead.h"

namespace tensift {
namespace {

// Those that remove the most come first, since everything after them then costs less.
constexpr std::array kPasses{
    dropOutputs,   dropSettings,    cutTail,           dropOutputs,     turnNodesIntoInputs, bypassNodes,
    deleteNodes,   inlineFunctions, simplifyFunctions, dropMutations,   inlineNumbers,       cropToWrongElement,
    shrinkExtents, dropInputDims,   simplifyArguments, simplifyLayouts, simplifyDTypes,      simplifyValues,
};

}  // namespace

Graph minimize(Graph graph, const Subject& subject) {
  Reducer reducer(std::move(graph), subject);
  for (int before = -1; before != reducer.gains();) {
    before = reducer.gains();
    for (const auto pass : kPasses) subject.width > 1 ? runAhead(pass, reducer, subject) : pass(reducer);
  }
  return reducer.best();
}

std::string firstFailingOperator(const Graph& graph, const Predicate& fails) {
  if (graph.nodes.empty()) return "";
  size_t passing = 0;
  size_t failing = graph.nodes.size();
  while (failing - passing > 1) {
    const size_t middle = (passing + failing) / 2;
    (fails(firstNodes(graph, middle)) ? failing : passing) = middle;
  }
  return std::string(graph.nodes[failing - 1].baseName());
}

}  // namespace tensift
