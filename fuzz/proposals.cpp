#include "fuzz/proposals.h"

#include "fuzz/features.h"
#include "fuzz/further_calls.h"
#include "fuzz/generator.h"
#include "fuzz/mutators.h"
#include "graph/python.h"
#include "graph/text.h"
#include "oracle/eager.h"

namespace tensift {
namespace {

// Of one pair of an operator and a dtype, for the sieve to choose from.
constexpr uint64_t kVariantsInSweep = 4;
constexpr size_t kValueCalls = 2;
constexpr double kSpliceRate = 0.15;

std::optional<Graph> sample(const ProposalOrders& orders, size_t index, Random& random, const TrialHook& onTrial) {
  if (orders.origin == Origin::Sweep) {
    return sweepProgram((orders.position + index) / kVariantsInSweep, random, onTrial, orders.aim);
  }
  if (orders.parents.empty()) return generateProgram(random, random.between(2, 10), onTrial, orders.aim);
  const auto pickParent = [&] { return parseGraph(random.pick(orders.parents)); };
  Graph graph = pickParent();
  if (random.chance(kSpliceRate)) return splice(graph, pickParent(), random, onTrial, orders.aim);
  // One change mostly leaves a bug as it is.
  for (int64_t changes = random.between(1, 2) + (orders.origin == Origin::Bugs ? 1 : 0); changes > 0; --changes) {
    graph = mutate(graph, random.pick(mutators()), random, onTrial, orders.aim);
  }
  return graph;
}

void addValueCalls(Graph& graph, Random& random, Beacon& beacon) {
  beacon.enter(kEagerStage);
  for (size_t call = 0; call < kValueCalls; ++call) {
    graph.furtherCalls.push_back(sampleValueCall(random, graph.inputs));
    beacon.showProgram(printGraph(graph));
    if (graph.furtherCalls.back().empty() || !acceptsLastCall(graph)) graph.furtherCalls.pop_back();
  }
}

}  // namespace

std::vector<Proposal> propose(const ProposalOrders& orders, LocalTarget& builtin, Beacon& beacon) {
  Random random(orders.seed);
  const TrialHook onTrial = [&](const Graph& trial) {
    orders.deaths.steerAround(trial, random);
    beacon.showProgram(printGraph(trial));
  };
  std::vector<Proposal> proposals;
  for (size_t i = 0; i < orders.count; ++i) {
    beacon.enter(kEagerStage);
    std::optional<Graph> graph = sample(orders, i, random, onTrial);
    if (!graph) continue;
    if (!orders.takesInductorOptions) dropInductorOptions(*graph);
    orders.aim.setOptionsOf(*graph);
    Proposal proposal{printGraph(*graph)};
    beacon.showProgram(proposal.text);
    const Outcome outcome = runOrDecline([&] {
      proposal.features = featuresOf(*graph);
      return builtin.explore(*graph);
    });
    proposal.newEdges = builtin.takeNewCoverage(proposal.text.size()).size();
    // Random numbers can be compared on torch only, and a narrow aim might leave nothing else.
    if (outcome.verdict == Verdict::Inconclusive && !graph->sharesRandomNumbers() && !orders.aim.namesOperators)
      continue;
    if (!proposal.features.empty()) addValueCalls(*graph, random, beacon);
    proposal.text = printGraph(*graph);
    proposals.push_back(std::move(proposal));
  }
  return proposals;
}

}  // namespace tensift
