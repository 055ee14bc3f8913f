#include "fuzz/schedule/candidate_source.h"

#include <fmt/format.h>

#include "corpus/known.h"
#include "corpus/seeds.h"
#include "fuzz/generators/names.h"
#include "fuzz/schedule/recorded_patterns.h"
#include "graph/ir/edit.h"
#include "graph/text/text.h"
#include "support/text.h"
#include "targets/batch.h"
#include "targets/builtin/backends.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// If eager dies, these are lost.
constexpr size_t kProgramsPerRequest = 100;
constexpr size_t kParentsPerRequest = 30;
constexpr size_t kProgramsAimedAlike = 8;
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

void dropBackward(Graph& graph) {
  graph.backward = false;
  graph.cotangents.clear();
  forEachInput(graph, [](Input& input) { input.requiresGrad = false; });
}

}  // namespace

CandidateSource::CandidateSource(const CampaignPlan& campaign, const TargetSpec& target, const Store& store,
                                 uint64_t seed)
    : campaign_(campaign),
      target_(target),
      store_(store),
      random_(seed),
      proposer_(generatingTarget()),
      positions_(generators().size(), random_.bits() >> 32U) {}

std::optional<Json> CandidateSource::ask(const Json& request) {
  auto answer = proposer_.request(request, proposer_.spec().timeoutSeconds);
  if (answer.index() == 0) return std::get<0>(std::move(answer));
  if (std::get<1>(answer).stage() == kEagerStage && !proposer_.lastProgram().empty()) {
    Graph program = parseGraph(proposer_.lastProgram());
    if (backoff_.note(program) && std::get<1>(answer).isDeath())
      deadly_.push_back({std::move(program), request.at("orders").at("generator")});
  }
  return std::nullopt;
}

std::vector<std::string> CandidateSource::bugsAsParents() const {
  constexpr size_t kMaxOperators = 20;
  std::vector<std::string> parents;
  for (const Bug& bug : store_.entries()) {
    if (bug.mark.dismisses()) continue;
    const bool isSuitable = bug.target.name == target_.name && bug.program.script() == nullptr &&
                            !bug.target.isSandboxed && !bug.outcome.eagerRejects;
    // The mutants of one that is not minimal yet would mostly keep its cause.
    if (isSuitable && bug.reduced && bug.outcome.rank() == 0 && bug.outcome.stage() != kEagerStage &&
        bug.program.graph().nodes.size() < kMaxOperators)
      parents.push_back(printGraph(bug.program.graph()));
  }
  for (const KnownBug& known : knownBugs()) {
    if (campaign_.usesSeeds && known.program.script() == nullptr) parents.push_back(known.program.text());
  }
  return parents;
}

std::vector<std::string> CandidateSource::corpusAsParents() {
  if (!favourites_.empty() && random_.chance(kFavouriteRate)) return favourites_;
  const std::vector<fs::path> files = finishedFilesIn(store_.workdir().corpus(target_.name));
  const std::vector<Graph>& shipped = distilledCorpus();
  const size_t choices = files.size() + (campaign_.usesSeeds ? shipped.size() : 0);
  std::vector<std::string> parents;
  for (size_t i = 0; i < kParentsPerRequest && choices > 0; ++i) {
    const size_t choice = random_.below(choices);
    parents.push_back(choice < files.size() ? programIn(files[choice]) : printGraph(shipped[choice - files.size()]));
  }
  std::erase(parents, "");
  return parents;
}

std::vector<Candidate> CandidateSource::gather(size_t generator, size_t count) {
  const GeneratorInfo& info = generators()[generator];
  std::vector<Candidate> candidates;
  for (size_t asked = 0; asked < count; asked += kProgramsPerRequest) {
    ProposalOrders orders{.generator = generator,
                          .seed = random_.bits(),
                          .count = std::min(kProgramsPerRequest, count - asked),
                          .position = positions_[generator],
                          .filter = campaign_.filter,
                          .target = limitsOf(target_.can(), campaign_.isForInference),
                          .backoff = backoff_};
    if (info.descendsFromBugs && random_.chance(0.5)) orders.parents = bugsAsParents();
    if (info.needsParents && orders.parents.empty()) orders.parents = corpusAsParents();
    if (!info.recordedBy.empty()) {
      if (!patterns_.contains(generator)) patterns_[generator] = recordedPatterns(info, target_, random_.bits());
      const std::vector<Json>& patterns = patterns_[generator];
      for (size_t i = 0; i < orders.count && !patterns.empty(); ++i)
        orders.patterns.push_back(patterns[(orders.position + i) % patterns.size()]);
    }
    positions_[generator] += orders.count;
    for (Proposal proposal : ask({{"do", "propose"}, {"orders", orders}}).value_or(Json::array()))
      candidates.push_back(
          {parseGraph(proposal.text), generator, std::move(proposal.features), proposal.newEdges, proposal.isRejected});
  }
  return candidates;
}

std::vector<Candidate> CandidateSource::take(size_t generator, size_t operators, const Precheck& precheck) {
  if (generators()[generator].needsModel) return aimed(partsOfModel(generator, operators));
  // Generated programs have six operators on average.
  if (!campaign_.isGuided) return aimed(gather(generator, 1 + (operators / 6)));
  const GeneratorInfo& info = generators()[generator];
  std::vector<Candidate> candidates = gather(generator, std::ceil(static_cast<double>(operators) * info.surplus));
  if (info.isPrechecked) precheck(candidates);
  const fs::path tried = store_.workdir().tried(target_.name);
  novelty_.tried().takeIn(tried);
  std::vector<Candidate> chosen = novelty_.choose(std::move(candidates), operators);
  novelty_.tried().shareThrough(tried);
  std::ranges::move(std::exchange(deadly_, {}), std::back_inserter(chosen));
  return aimed(std::move(chosen));
}

std::vector<Candidate> CandidateSource::partsOfModel(size_t generator, size_t operators) {
  if (!parts_) parts_.emplace(*campaign_.model, proposer_);
  std::vector<Candidate> candidates;
  for (size_t tries = 0, taken = 0; taken < operators && tries < 2 * operators; ++tries) {
    std::optional<Graph> part = parts_->sample(random_);
    if (!part) continue;
    if (!target_.can().takesInductorOptions) dropInductorOptions(*part);
    taken += part->nodes.size();
    candidates.push_back({std::move(*part), generator});
  }
  return candidates;
}

std::vector<Candidate> CandidateSource::aimed(std::vector<Candidate> candidates) {
  const uint64_t seed = random_.bits();
  for (size_t i = 0; i < candidates.size(); ++i) {
    Random shared(seed + (i / kProgramsAimedAlike));
    target_.kind().aim(candidates[i].graph, shared);
    if (campaign_.isForInference) dropBackward(candidates[i].graph);
    campaign_.filter.setOptionsOf(candidates[i].graph);
  }
  return candidates;
}

std::vector<Candidate> CandidateSource::seeds() const {
  std::vector<Candidate> candidates;
  for (Graph& graph : seedPrograms()) {
    if (!target_.can().takesInductorOptions) dropInductorOptions(graph);
    if (campaign_.isForInference) dropBackward(graph);
    campaign_.filter.setOptionsOf(graph);
    if (campaign_.filter.admits(graph)) candidates.push_back({std::move(graph), seedsNumber()});
  }
  return candidates;
}

void CandidateSource::keep(const Graph& graph) const {
  if (!campaign_.isGuided) return;
  const std::string text = printGraph(graph);
  writeFile(store_.workdir().corpus(target_.name) / fmt::format("{:016x}", stableHash(text)), text);
}

void CandidateSource::favour(const Graph& graph) {
  (favourites_.size() < kFavourites ? favourites_.emplace_back() : random_.pick(favourites_)) = printGraph(graph);
}

}  // namespace tensift
