#include "fuzz/supply.h"

#include <fmt/format.h>

#include "corpus/known.h"
#include "corpus/seeds.h"
#include "graph/text.h"
#include "support/text.h"

namespace tensift {
namespace {

struct Source {
  Origin origin;
  // Of the operators that are run.
  double share;
  // Programs made for each of those operators.
  double surplus;
};

constexpr auto kSources = std::to_array<Source>({
    {Origin::Sweep, 0.50, 20},
    {Origin::Fresh, 0.25, 1},
    {Origin::Corpus, 0.12, 1},
    {Origin::Bugs, 0.13, 1.5},
});

// If eager dies, these are lost.
constexpr size_t kProgramsPerRequest = 100;
constexpr size_t kParentsPerRequest = 30;
constexpr size_t kFavourites = 200;
constexpr double kFavouriteRate = 0.8;

// Empty if the file is gone, or is no program.
std::string programIn(const fs::path& file) {
  try {
    return printGraph(parseGraph(readFile(file)));
  } catch (const std::runtime_error&) {
    return "";
  }
}

}  // namespace

Supply::Supply(const CampaignPlan& campaign, const TargetSpec& target, const Store& store, uint64_t seed)
    : campaign_(campaign),
      target_(target),
      store_(store),
      random_(seed),
      proposer_({.builtinBackend = std::string(kInterpreterBackend)}),
      sweepPosition_(random_.bits() >> 32U) {}

std::optional<Json> Supply::ask(const Json& request) {
  auto answer = proposer_.request(request, proposer_.spec().timeoutSeconds);
  if (answer.index() == 0) return std::get<0>(std::move(answer));
  if (std::get<1>(answer).stage() == kEagerStage && !proposer_.lastProgram().empty()) {
    Graph program = parseGraph(proposer_.lastProgram());
    if (deaths_.note(program) && std::get<1>(answer).isDeath()) deadly_.push_back({std::move(program)});
  }
  return std::nullopt;
}

std::vector<std::string> Supply::parentsFor(Origin origin) {
  std::vector<std::string> parents;
  std::vector<fs::path> files;
  if (origin == Origin::Bugs) {
    for (const Bug& bug : store_.bugs(Store::Detail::Light)) {
      if (bug.mark.status == kIgnored || bug.mark.status == kDuplicate) continue;
      const bool isSuitable =
          bug.target.isTorch() && !bug.script && !bug.target.isSandboxed && !bug.outcome.eagerRejects;
      if (isSuitable && bug.outcome.rank() == 0 && bug.outcome.stage() != kEagerStage && bug.graph.nodes.size() < 20)
        parents.push_back(printGraph(bug.graph));
    }
    for (const KnownBug& known : knownBugs()) {
      if (campaign_.usesSeeds) parents.push_back(printGraph(known.graph));
    }
  } else if (origin == Origin::Corpus) {
    if (!favourites_.empty() && random_.chance(kFavouriteRate)) return favourites_;
    files = finishedFilesIn(store_.workdir().corpus(target_.name));
    const std::vector<Graph>& shipped = distilledCorpus();
    const size_t choices = files.size() + (campaign_.usesSeeds ? shipped.size() : 0);
    for (size_t i = 0; i < kParentsPerRequest && choices > 0; ++i) {
      const size_t choice = random_.below(choices);
      parents.push_back(choice < files.size() ? programIn(files[choice]) : printGraph(shipped[choice - files.size()]));
    }
    std::erase(parents, "");
  }
  return parents;
}

std::vector<Candidate> Supply::gather(Origin origin, size_t count) {
  std::vector<Candidate> candidates;
  for (size_t asked = 0; asked < count; asked += kProgramsPerRequest) {
    const ProposalOrders orders{.origin = origin,
                                .seed = random_.bits(),
                                .count = std::min(kProgramsPerRequest, count - asked),
                                .position = sweepPosition_,
                                .parents = parentsFor(origin),
                                .aim = campaign_.aim,
                                .takesInductorOptions = target_.usesInductor(),
                                .deaths = deaths_};
    sweepPosition_ += origin == Origin::Sweep ? orders.count : 0;
    for (Proposal proposal : ask({{"do", "propose"}, {"orders", orders}}).value_or(Json::array()))
      candidates.push_back({parseGraph(proposal.text), std::move(proposal.features), proposal.newEdges});
  }
  return candidates;
}

std::vector<Candidate> Supply::take(size_t operators, const std::function<void(std::span<Candidate>)>& screen) {
  // Generated programs have six operators on average.
  if (!campaign_.isGuided) return gather(Origin::Fresh, 1 + (operators / 6));
  std::vector<Candidate> chosen = std::exchange(deadly_, {});
  for (const Source& source : kSources) {
    const double share = source.share * static_cast<double>(operators);
    std::vector<Candidate> candidates = gather(source.origin, std::ceil(share * source.surplus));
    if (source.origin == Origin::Sweep) screen(candidates);
    std::ranges::move(sieve_.choose(std::move(candidates), std::ceil(share)), std::back_inserter(chosen));
  }
  return chosen;
}

std::vector<Candidate> Supply::seeds() const {
  std::vector<Candidate> candidates;
  for (Graph& graph : seedPrograms()) {
    if (!target_.usesInductor()) dropInductorOptions(graph);
    campaign_.aim.setOptionsOf(graph);
    if (campaign_.aim.admits(graph)) candidates.push_back({std::move(graph)});
  }
  return candidates;
}

void Supply::keep(const Graph& graph) const {
  if (!campaign_.isGuided) return;
  const std::string text = printGraph(graph);
  writeFile(store_.workdir().corpus(target_.name) / fmt::format("{:016x}", stableHash(text)), text);
}

void Supply::favour(const Graph& graph) {
  (favourites_.size() < kFavourites ? favourites_.emplace_back() : random_.pick(favourites_)) = printGraph(graph);
}

}  // namespace tensift
