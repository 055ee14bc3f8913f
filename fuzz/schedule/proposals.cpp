#include "fuzz/schedule/proposals.h"

#include "emit/python.h"
#include "fuzz/generate/further_calls.h"
#include "fuzz/generators/names.h"
#include "fuzz/generators/random.h"
#include "fuzz/schedule/features.h"
#include "graph/text/text.h"
#include "oracle/eager/eager.h"

namespace tensift {
namespace {

constexpr size_t kCallsOnEdgeValues = 2;

std::optional<Graph> sample(const ProposalOrders& orders, size_t index, Random& random, const TrialHook& onTrial) {
  const auto pickParent = [&] {
    return orders.parents.empty() ? generateProgram(random, random.between(2, 10), onTrial, orders.filter)
                                  : parseGraph(random.pick(orders.parents));
  };
  const std::vector<Graph> parents =
      generators()[orders.generator].needsParents ? std::vector{pickParent(), pickParent()} : std::vector<Graph>();
  return tryGenerator(orders.generator,
                      {random, onTrial, orders.filter, std::nullopt, orders.position + index,
                       parents.empty() ? nullptr : &parents.front(), parents.empty() ? nullptr : &parents.back(),
                       orders.patterns.empty() ? nullptr : &orders.patterns[index], orders.target});
}

void addValueCalls(Graph& graph, const ProposalOrders& orders, Random& random, WorkerStatus& status) {
  using enum OrdinaryValues;
  std::vector<std::optional<OrdinaryValues>> kinds;
  if (orders.target.hasCheapCalls) kinds = {random.oneOf({Positive, Negative}), random.oneOf({Tenths, Whole})};
  if (!generators()[orders.generator].isOrdinary) kinds.resize(kinds.size() + kCallsOnEdgeValues);
  status.enter(kEagerStage);
  for (const std::optional<OrdinaryValues> kind : kinds) {
    if (graph.callCount() + 1 >= kManyCalls) break;
    graph.furtherCalls.push_back(sampleValueCall(random, graph.inputs, kind));
    status.showProgram(printGraph(graph));
    if (graph.furtherCalls.back().empty() || !acceptsCall(graph, graph.furtherCalls.size()))
      graph.furtherCalls.pop_back();
  }
}

}  // namespace

std::vector<Proposal> propose(const ProposalOrders& orders, Runner& builtin, WorkerStatus& status) {
  Random random(orders.seed);
  const TrialHook onTrial = [&](const Graph& trial) {
    orders.backoff.steerAround(trial, random);
    status.showProgram(printGraph(trial));
  };
  std::vector<Proposal> proposals;
  for (size_t i = 0; i < orders.count; ++i) {
    status.enter(kEagerStage);
    std::optional<Graph> graph = sample(orders, i, random, onTrial);
    if (!graph) continue;
    if (!orders.target.takesInductorOptions) dropInductorOptions(*graph);
    orders.filter.setOptionsOf(*graph);
    Proposal proposal{printGraph(*graph)};
    status.showProgram(proposal.text);
    const Outcome outcome = runOrDecline([&] {
      proposal.features = featuresOf(*graph);
      return builtin.explore(*graph);
    });
    proposal.newEdges = builtin.takeNewCoverage(proposal.text.size()).fresh.size();
    // Random numbers can be compared on torch only, and a narrow filter might leave nothing else.
    if (outcome.verdict == Verdict::Inconclusive && !graph->sharesRandomNumbers() && !orders.filter.namesOperators)
      continue;
    proposal.isRejected = outcome.verdict == Verdict::Invalid;
    if (!proposal.isRejected) addValueCalls(*graph, orders, random, status);
    proposal.text = printGraph(*graph);
    proposals.push_back(std::move(proposal));
  }
  return proposals;
}

}  // namespace tensift
