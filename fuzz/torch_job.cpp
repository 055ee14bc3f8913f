// Fuzzes torch.compile in rounds: the programs of a round are chosen, packed, run as one batch, and learnt from.

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "fuzz/depths.h"
#include "fuzz/job.h"
#include "fuzz/packing.h"
#include "fuzz/screen.h"
#include "fuzz/supply.h"
#include "graph/catalogue.h"
#include "graph/text.h"

namespace tensift {
namespace {

// In operators. The first rounds are short, so that a campaign has something to show soon.
constexpr size_t kFirstRound = 24;
constexpr size_t kFullRound = 400;
// On a slow machine, for the last round to end in time.
constexpr double kOperatorsPerSecond = 4;
// A member that crashes takes its pack along.
constexpr double kMostWasteInPack = 0.2;
constexpr double kYieldOfBug = 20;
constexpr size_t kScreenedAtOnce = 200;

class TorchJob : public Job {
 public:
  TorchJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board,
           Clock::time_point start)
      : Job(campaign, std::move(plan), workdir, board, start),
        runner_(plan_.target),
        supply_(campaign, plan_.target, store_, random_.bits()) {
    runner_.measureCoverage(campaign.focus);
  }

 private:
  struct Group {
    std::vector<Candidate> members;
    std::string depth;

    Pack pack() const {
      Pack pack{{}, depth};
      for (const Candidate& member : members) pack.members.push_back(member.graph);
      return pack;
    }
  };

  void fuzz() override {
    if (executed_ == 0) start();
    const size_t operators = std::min(static_cast<double>(roundSize_), 1 + (secondsLeft() * kOperatorsPerSecond));
    std::vector<Candidate> candidates = runsSeeds() ? supply_.seeds() : std::vector<Candidate>();
    const size_t seeds = candidates.size();
    std::ranges::move(supply_.take(operators, std::bind_front(&TorchJob::screen, this)),
                      std::back_inserter(candidates));
    if (candidates.size() > runsLeft()) {
      for (size_t i = seeds; i < runsLeft(); ++i)
        std::swap(candidates[i], candidates[random_.between(i, std::ssize(candidates) - 1)]);
      candidates.resize(runsLeft());
    }
    // With a focus, it has to be known which program has reached it.
    const auto staysAlone = [&](const Candidate& candidate) {
      return !campaign_.focus.empty() || candidate.mayCrash || supply_.sieve().wasteOf(candidate) > kMostWasteInPack;
    };
    const bool choosesDepth = plan_.target.usesInductor() && campaign_.isGuided && executed_ > 0;
    std::vector<Group> groups;
    for (std::vector<Candidate>& members : groupForPacks(std::move(candidates), staysAlone)) {
      const bool isFree = choosesDepth && std::ranges::none_of(members, &Candidate::isSuspect);
      groups.push_back({std::move(members), isFree ? depths_.choose(random_) : ""});
    }
    runRound(groups);
    roundSize_ = std::min(2 * roundSize_, kFullRound);
  }

  // What is wrong with the options is said now, and not taken for a bug of each program.
  void start() {
    setActivity("starting");
    runner_.environment();
    triage_.startBaseline();
    if (campaign_.aim.options.empty()) return;
    Graph trial = parseGraph("tensift-graph 1\ninput x f32[2]\nreturn x");
    campaign_.aim.setOptionsOf(trial);
    try {
      runner_.run(trial);
    } catch (const InputError& error) {
      throw InputError(std::string("--config: ") + error.what());
    }
  }

  void screen(std::span<Candidate> candidates) {
    if (!plan_.target.usesInductor()) return;
    for (; !candidates.empty(); candidates = candidates.subspan(std::min(kScreenedAtOnce, candidates.size()))) {
      std::vector<Pack> packs;
      for (const Candidate& candidate : candidates | std::views::take(kScreenedAtOnce))
        packs.push_back({{candidate.graph}, std::string(kScreenDepth)});
      const auto answer = runner_.runBatch(packs);
      if (answer.index() != 0) continue;
      for (size_t i = 0; i < packs.size(); ++i) {
        const PackResult& result = std::get<0>(answer)[i];
        screen_.weigh(candidates[i], result);
        candidates[i].newEdges += noteCoverage(result) ? 1 : 0;
      }
      score([&](TargetProgress& target) { target.screened += packs.size(); });
    }
  }

  // Nothing if the worker has ended.
  std::vector<PackResult> runGroups(const std::vector<Group>& groups) {
    std::vector<Pack> packs;
    std::ranges::transform(groups, std::back_inserter(packs), &Group::pack);
    if (packs.empty()) return {};
    auto answer = runner_.runBatch(packs);
    if (answer.index() == 0) return std::get<0>(std::move(answer));
    roundSize_ = std::max(roundSize_ / 4, kFirstRound / 2);
    const Candidate culprit{parseGraph(runner_.lastProgram())};
    tally(culprit, std::get<1>(answer));
    settle(culprit, std::get<1>(answer));
    return {};
  }

  void runRound(const std::vector<Group>& groups) {
    const std::vector<PackResult> results = runGroups(groups);
    std::vector<Group> apart;
    for (size_t i = 0; i < results.size(); ++i) {
      learn(groups[i], results[i]);
      for (size_t m = 0; results[i].outcomes.empty() && m < groups[i].members.size(); ++m)
        apart.push_back({{groups[i].members[m]}, groups[i].depth});
    }
    const std::vector<PackResult> alone = runGroups(apart);
    for (size_t i = 0; i < alone.size(); ++i) learn(apart[i], alone[i]);

    for (size_t i = 0; i < results.size(); ++i) settle(groups[i], results[i]);
    for (size_t i = 0; i < alone.size(); ++i) settle(apart[i], alone[i]);
    for (size_t i = 0; i < results.size(); ++i) {
      const Outcome& joint = results[i].joint;
      const auto explains = [&](const PackResult& one) { return isSameFailure(one.outcomes.front(), joint); };
      if (joint.isBug() && std::ranges::none_of(alone, explains)) triage_.submit(groups[i].pack().joined(), joint);
    }
    setActivity("");
  }

  void tally(const Candidate& candidate, const Outcome& outcome) {
    VerdictCounts counts{};
    counts[static_cast<size_t>(outcome.verdict)] = 1;
    count(counts);
    score([&](TargetProgress&) {
      for (const Node& node : candidate.graph.nodes) {
        if (const Operator* row = findOperator(node.op)) board_.operators.emplace(row->name);
      }
    });
  }

  // Whether any of it is new.
  bool noteCoverage(const PackResult& result) {
    bool isNew = false;
    score([&](TargetProgress&) {
      for (const uint32_t line : result.lines) isNew |= board_.coverage[plan_.column].insert(line).second;
      board_.focus.insert(result.focus.begin(), result.focus.end());
    });
    for (const uint32_t signal : result.signals) isNew |= signals_.insert(signal).second;
    return isNew;
  }

  void learn(const Group& group, const PackResult& result) {
    const bool isNew = noteCoverage(result);
    depths_.note(group.depth, isNew ? 1 : 0);
    const double rarity = rarityOf(result.focus);
    for (size_t i = 0; i < result.outcomes.size(); ++i) {
      const Candidate& member = group.members[i];
      tally(member, result.outcomes[i]);
      supply_.sieve().noteFocus(member, rarity);
      // The mutants of any other program would mostly share its verdict.
      if (result.outcomes[i].verdict != Verdict::Ok && result.outcomes[i].verdict != Verdict::Unsupported) continue;
      if (isNew) supply_.keep(member.graph);
      if (random_.chance(rarity)) supply_.favour(member.graph);
    }
  }

  // From 0 to 1. Lines that every program reaches tell nothing.
  double rarityOf(const std::vector<uint32_t>& lines) {
    double rarest = 0;
    ++packsRun_;
    for (const uint32_t line : lines) {
      const double hits = ++focusHits_[line];
      rarest = std::max(rarest, (1 - (hits / (packsRun_ + 1))) / std::pow(hits, 0.25));
    }
    return rarest;
  }

  void settle(const Group& group, const PackResult& result) {
    for (size_t i = 0; i < result.outcomes.size(); ++i) {
      Fate fate = settle(group.members[i], result.outcomes[i]);
      // It may need its neighbours, with which it was fused.
      if (fate == Fate::Unrepeatable && group.members.size() > 1)
        fate = triage_.submit(group.pack().joined(), result.outcomes[i]);
      if (fate == Fate::New) depths_.note(group.depth, kYieldOfBug);
    }
  }

  Fate settle(const Candidate& candidate, const Outcome& outcome) {
    if (!outcome.isBug()) return Fate::Nothing;
    const Fate fate = triage_.submit(candidate.graph, outcome);
    if (fate != Fate::New) supply_.sieve().noteRepeat(candidate);
    return fate;
  }

  // Its interpreter is patched for batches and measures coverage. That of `target_`, which confirms, is neither.
  SupervisedTarget runner_;
  Supply supply_;
  Screen screen_;
  Depths depths_;
  size_t roundSize_ = kFirstRound;
  std::unordered_set<uint32_t> signals_;
  std::unordered_map<uint32_t, uint64_t> focusHits_;
  double packsRun_ = 0;
};

}  // namespace

std::unique_ptr<Job> makeTorchJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board,
                                  Job::Clock::time_point start) {
  return std::make_unique<TorchJob>(campaign, std::move(plan), workdir, board, start);
}

}  // namespace tensift
