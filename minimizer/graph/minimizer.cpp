#include "minimizer/graph/minimizer.h"

#include <array>
#include <span>

#include "minimizer/graph/passes.h"
#include "minimizer/graph/run_ahead.h"

namespace tensift {
namespace {

using Pass = void (*)(Reducer&);

// Those that remove the most come first, since everything after them then costs less.
constexpr std::array kPasses{
    shrinkLargeExtents, dropOutputs,        dropSettings,    cutTail,           dropOutputs,       turnNodesIntoInputs,
    bypassNodes,        deleteNodes,        inlineFunctions, simplifyFunctions, dropMutations,     simplifyWrites,
    inlineNumbers,      cropToWrongElement, shrinkExtents,   dropInputDims,     simplifyArguments, simplifyLayouts,
    simplifyDTypes,     simplifyValues,
};
constexpr std::array kOperatorPasses{shrinkLargeExtents,  dropOutputs,   cutTail,
                                     turnNodesIntoInputs, bypassNodes,   deleteNodes,
                                     inlineFunctions,     dropMutations, simplifyWrites};
constexpr std::array kConditionPasses{dropSettings, simplifyLayouts, simplifyDTypes, simplifyValues, simplifyArguments};
constexpr std::array kStretchPasses{keepOneStretch};

}  // namespace

Graph minimize(Graph graph, const Subject& subject) {
  const std::array<std::span<const Pass>, 4> passes{kOperatorPasses, kConditionPasses, kPasses, kStretchPasses};
  Reducer reducer(std::move(graph), subject);
  const auto isDone = [&] {
    const Graph& best = reducer.best();
    return subject.extent == Extent::Operators && best.nodes.size() == 1 && best.functions.empty() && !best.mutates();
  };
  for (int before = -1; before != reducer.gains();) {
    before = reducer.gains();
    for (const Pass pass : passes[static_cast<size_t>(subject.extent)]) {
      if (isDone()) return reducer.best();
      subject.width > 1 ? runAhead(pass, reducer, subject) : pass(reducer);
    }
  }
  return reducer.best();
}

}  // namespace tensift
