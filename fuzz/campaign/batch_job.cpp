// Fuzzes a slow target in rounds: the programs of a round come from one generator, and are chosen, packed, run as one
// batch, and learnt from.

#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "fuzz/campaign/job.h"
#include "fuzz/campaign/script_rounds.h"
#include "fuzz/generators/names.h"
#include "fuzz/schedule/candidate_source.h"
#include "fuzz/schedule/decomposition_precheck.h"
#include "fuzz/schedule/generator_scheduler.h"
#include "fuzz/schedule/open_bugs.h"
#include "fuzz/schedule/packing.h"
#include "graph/ops/catalogue.h"
#include "graph/text/text.h"
#include "store/conformance.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// In operators. The first rounds are short, so that a campaign has something to show soon.
constexpr size_t kFirstRound = 24;
constexpr size_t kFullRound = 600;
// A generator with less gets shorter rounds, or the first hour would go to all alike.
constexpr double kShareForWholeRound = 0.2;
// On a slow machine, for the last round to end in time.
constexpr double kOperatorsPerSecond = 8;
// A member that crashes takes its pack along.
constexpr double kMostWasteInPack = 0.2;
// Some kernels fail only with the compiler and the optimizations that Inductor itself would use.
constexpr double kShareOfStockBuilds = 0.1;
// Early on nearly every pack reaches new lines, whichever generator has made it.
constexpr double kYieldOfCoverage = 0.1;
constexpr size_t kPrecheckedAtOnce = 200;
constexpr size_t kPartsKeptOfPack = 3;

constexpr double kSecondsOfScripts = 15;
constexpr uint64_t kScriptsInRound = 200;

GeneratorWeights weightsFor(const TargetSpec& target, const CampaignPlan& campaign) {
  GeneratorWeights weights = target.kind().generatorWeights(target);
  const GeneratorFilter& filter = campaign.filter;
  // Scripts follow no filter. And one of them can take longer than all that --runs has asked for.
  const bool isNarrowed = !filter.excluded.empty() || !filter.dtypes.empty() || !filter.options.empty() ||
                          !campaign.focus.empty() || campaign.runs || campaign.isForInference ||
                          target.settings.device != CompileSettings().device;
  for (const GeneratorInfo& info : generators()) {
    if (info.writesScripts && (isNarrowed || target.can().isDeployed)) weights[info.name] = 0;
  }
  return weights;
}

class BatchJob : public Job {
 public:
  BatchJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board,
           Clock::time_point start)
      : Job(campaign, std::move(plan), workdir, board, start),
        runner_(plan_.target),
        source_(campaign, plan_.target, store_, random_.bits()),
        scheduler_(campaign.generators, true, campaign.isGuided, weightsFor(plan_.target, campaign)),
        scripts_(runner_, workers_, store_, listener()) {
    runner_.measureCoverage(campaign.focus);
    scheduler_.stagger(plan_.rank);
  }

 private:
  struct Group {
    std::vector<Candidate> members;
    std::string stopAfter;
    std::vector<std::string> without{};
    Shortcut shortcut = Shortcut::None;

    Pack pack() const {
      Pack pack{{}, stopAfter, without, shortcut};
      for (const Candidate& member : members) pack.members.push_back(member.graph);
      return pack;
    }
  };

  void fuzz() override {
    if (executed_ == 0) start();
    const size_t generator = scheduler_.choose();
    if (generators()[generator].writesScripts) return fuzzScripts(generator);
    const double part = std::min(scheduler_.shareOf(generator) / kShareForWholeRound, 1.0);
    const size_t operators =
        std::min(std::max<double>(part * static_cast<double>(roundSize_), std::min(roundSize_, smallestRound())),
                 1 + (secondsLeft() * kOperatorsPerSecond));
    std::vector<Candidate> candidates = runsSeeds() ? source_.seeds() : std::vector<Candidate>();
    const size_t seeds = candidates.size();
    std::ranges::move(source_.take(generator, operators, std::bind_front(&BatchJob::precheck, this)),
                      std::back_inserter(candidates));
    const bool hasFailed = candidates.size() == seeds;
    // What is said about a user's model has to hold for all of it, and for the whole compiler as it is.
    const bool isAsItIs = generators()[generator].needsModel;
    const OpenBugs open(store_, plan_.target, random_);
    const std::vector<std::string> cures = isAsItIs ? std::vector<std::string>() : open.cures();
    candidates.erase(
        std::remove_if(candidates.begin() + static_cast<ptrdiff_t>(seeds), candidates.end(),
                       [&](const Candidate& one) { return !isAsItIs && open.turnsAway(one.graph, random_); }),
        candidates.end());
    if (candidates.size() > runsLeft()) {
      for (size_t i = seeds; i < runsLeft(); ++i)
        std::swap(candidates[i], candidates[random_.between(i, std::ssize(candidates) - 1)]);
      candidates.resize(runsLeft());
    }
    for (Candidate& candidate : candidates)
      std::erase_if(candidate.graph.options,
                    [&](const NamedArg& one) { return unknownOptions_.contains(one.keyword); });
    screen(candidates);
    // With a focus, it has to be known which program has reached it.
    const auto staysAlone = [&](const Candidate& candidate) {
      Graph fitted = candidate.graph;
      return !plan_.target.kind().fit(fitted).empty() || !campaign_.focus.empty() || candidate.mayCrash ||
             source_.novelty().wasteOf(candidate) > kMostWasteInPack;
    };
    const bool choosesStage = !isAsItIs && plan_.target.can().buildsKernels && campaign_.isGuided && executed_ > 0;
    const Shortcut shortcut = isAsItIs ? Shortcut::None : drawShortcut();
    std::vector<Group> groups;
    for (std::vector<Candidate>& members :
         groupForPacks(std::move(candidates), staysAlone, plan_.target.kind().operatorsInPack)) {
      const bool isFree = choosesStage && std::ranges::none_of(members, &Candidate::isSuspect);
      const bool skipsKernels = isFree && !random_.chance(generators()[generator].kernelShare);
      groups.push_back({std::move(members), std::string(skipsKernels ? kPassesStage : ""), cures, shortcut});
    }
    runRound(groups);
    const double seconds = runner_.takeCpuSeconds() + source_.takeCpuSeconds();
    credit(generator, {0, seconds});
    if (hasFailed) return scheduler_.noteFailure(generator);
    scheduler_.note(generator, isRepeatable() ? static_cast<double>(operators) : seconds, std::exchange(yield_, 0));
    roundSize_ = std::min(roundSize_ * 3 / 2, kFullRound);
  }

  Shortcut drawShortcut() {
    if (runsSeeds() || random_.chance(kShareOfStockBuilds)) return Shortcut::None;
    // A focus or a regression may lie in Dynamo.
    return campaign_.focus.empty() && !campaign_.baseline ? Shortcut::LateEntry : Shortcut::QuickBuild;
  }

  size_t smallestRound() const { return std::max(kFirstRound, 2 * plan_.target.kind().operatorsInPack); }

  // A new bug is known only once triage has come to it.
  Triage::OnNewBug crediting(size_t generator) {
    return [this, generator](const Bug& bug) {
      scheduler_.note(generator, 0, GeneratorScheduler::kYieldOfBug * worthOf(bug));
    };
  }

  void fuzzScripts(size_t generator) {
    const Clock::time_point start = Clock::now();
    const auto hasTime = [&] {
      return isRepeatable() ||
             (secondsLeft() > 0 && std::chrono::duration<double>(Clock::now() - start).count() < kSecondsOfScripts);
    };
    const auto submit = [&](Finding finding) {
      finding.provenance = findingOf({}, {}, generator).provenance;
      finding.source.clear();
      triage_.submit(std::move(finding), crediting(generator));
    };
    workers_.takeCpuSeconds();
    scripts_.begin();
    GeneratorTally spent;
    double yield = 0;
    for (; spent.programs < kScriptsInRound && runsLeft() > 0 && (spent.programs == 0 || hasTime()); ++spent.programs) {
      countOne(scripts_.tryOne(generatorName(generator), random_, submit));
      credit(generator, {1, 0});
      yield += noteCoverage(scripts_.takeCoverage()) ? kYieldOfCoverage : 0;
    }
    spent.cpuSeconds = runner_.takeCpuSeconds() + workers_.takeCpuSeconds();
    credit(generator, {0, spent.cpuSeconds});
    scheduler_.note(generator, isRepeatable() ? static_cast<double>(spent.programs) : spent.cpuSeconds, yield);
  }

  // Leaves those that pass the target's cheap stage.
  void screen(std::vector<Candidate>& candidates) {
    const std::string stage(plan_.target.kind().screeningStage);
    if (stage.empty()) return;
    std::vector<Group> groups;
    for (Candidate& candidate : std::exchange(candidates, {})) groups.push_back({{std::move(candidate)}, stage});
    const std::vector<PackResult> results = runGroups(groups);
    for (size_t i = 0; i < results.size(); ++i) {
      const Candidate& candidate = groups[i].members.front();
      if (const Outcome& outcome = results[i].outcomes.front(); outcome.verdict == Verdict::Ok) {
        candidates.push_back(candidate);
      } else {
        tally(candidate, outcome);
        submit(groups[i], candidate, outcome);
      }
    }
  }

  // What is wrong with the options is said now, and not taken for a bug of each program.
  void start() {
    setActivity("starting");
    runner_.environment();
    runner_.takeCpuSeconds();
    if (const std::optional<TargetSpec>& baseline = campaign_.baseline)
      workers_.of(withPythonOf(*baseline, plan_.target)).environment();
    setActivity("");
    if (campaign_.filter.options.empty()) return;
    Graph trial = parseGraph("tensift-graph 1\ninput x f32[2]\nreturn x");
    campaign_.filter.setOptionsOf(trial);
    try {
      runner_.run(trial);
    } catch (const InputError& error) {
      throw InputError(std::string("--config: ") + error.what());
    }
  }

  void precheck(std::span<Candidate> candidates) {
    if (!plan_.target.can().stopsEarly) return;
    for (; !candidates.empty(); candidates = candidates.subspan(std::min(kPrecheckedAtOnce, candidates.size()))) {
      std::vector<Pack> packs;
      for (const Candidate& candidate : candidates | std::views::take(kPrecheckedAtOnce))
        packs.push_back({{candidate.graph}, std::string(kPrecheckStage)});
      const auto answer = runner_.runBatch(packs);
      if (answer.index() != 0) continue;
      for (size_t i = 0; i < packs.size(); ++i) {
        const PackResult& result = std::get<0>(answer)[i];
        precheck_.weigh(candidates[i], result);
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
    const Candidate culprit{parseGraph(runner_.lastProgram()), groups.front().members.front().generator};
    tally(culprit, std::get<1>(answer));
    submit({{culprit}, "", groups.front().without}, culprit, std::get<1>(answer));
    return {};
  }

  // Gives the outcomes of all that it has run. A pack that crashes runs again in parts.
  std::vector<Outcome> runRound(const std::vector<Group>& groups) {
    const std::vector<PackResult> results = runGroups(groups);
    std::vector<Group> parts;
    for (size_t i = 0; i < results.size(); ++i) {
      learn(groups[i], results[i]);
      if (!results[i].outcomes.empty()) continue;
      for (std::vector<Candidate>& members : partsOfCrashedPack(groups[i].members))
        parts.emplace_back(groups[i]).members = std::move(members);
    }
    const std::vector<Outcome> ofParts = parts.empty() ? std::vector<Outcome>() : runRound(parts);
    std::vector<Outcome> outcomes = ofParts;
    for (size_t i = 0; i < results.size(); ++i) {
      for (size_t m = 0; m < results[i].outcomes.size(); ++m)
        submit(groups[i], groups[i].members[m], results[i].outcomes[m]);
      const Outcome& joint = results[i].joint;
      const auto explains = [&](const Outcome& one) { return isSameFailure(one, joint); };
      if (joint.isBug() && std::ranges::none_of(ofParts, explains)) {
        const Candidate whole{groups[i].pack().joined(), groups[i].members.front().generator};
        submit({{whole}, groups[i].stopAfter, groups[i].without}, whole, joint);
      }
      outcomes.push_back(joint);
      std::ranges::copy(results[i].outcomes, std::back_inserter(outcomes));
    }
    setActivity("");
    return outcomes;
  }

  void countOne(Verdict verdict) {
    VerdictCounts counts{};
    counts[static_cast<size_t>(verdict)] = 1;
    count(counts);
  }

  void tally(const Candidate& candidate, const Outcome& outcome) {
    countOne(outcome.verdict);
    credit(candidate.generator, {1, 0});
    for (const NamedArg& option : candidate.graph.options) {
      if (outcome.message.find("Unexpected optimization option " + option.keyword + ",") != std::string::npos)
        unknownOptions_.insert(option.keyword);
    }
    const bool checksModel = campaign_.model && (outcome.verdict == Verdict::Ok || outcome.isBug());
    score([&](TargetProgress& target) {
      if (outcome.verdict == Verdict::Unsupported) ++target.unsupported[reasonOf(outcome)];
      if (target.isVendors) noteConformance(board_.conformance[target.name], candidate.graph, outcome);
      for (const Node& node : candidate.graph.nodes) {
        if (const Operator* row = findOperator(node.op)) board_.operators.emplace(row->name);
        if (checksModel) board_.checkedOfModel.insert(node.results.front());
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

  // By member, the parts of it that have made the compiler decide something new.
  std::multimap<size_t, Graph> noteDecisions(const Group& group, const PackResult& result) {
    std::multimap<size_t, Graph> earned;
    const Pack pack = group.pack();
    for (const Decision& decision : result.decisions) {
      if (!signals_.insert(decision.hash).second || earned.size() == kPartsKeptOfPack) continue;
      if (auto earner = pack.earnerOf(decision)) earned.insert(std::move(*earner));
    }
    return earned;
  }

  void learn(const Group& group, const PackResult& result) {
    const std::multimap<size_t, Graph> earned = noteDecisions(group, result);
    const bool isNew = noteCoverage(result) || !earned.empty();
    yield_ += isNew ? kYieldOfCoverage : 0;
    const double rarity = rarityOf(result.focus);
    for (size_t i = 0; i < result.outcomes.size(); ++i) {
      const Candidate& member = group.members[i];
      tally(member, result.outcomes[i]);
      source_.novelty().noteFocus(member, rarity);
      // The mutants of any other program would mostly share its verdict.
      if (result.outcomes[i].verdict != Verdict::Ok && result.outcomes[i].verdict != Verdict::Unsupported) continue;
      const auto [first, last] = earned.equal_range(i);
      for (const auto& [_, cut] : std::ranges::subrange(first, last)) source_.keep(cut);
      // Lines do not tell which member has reached them.
      if (isNew && earned.empty()) source_.keep(member.graph);
      if (random_.chance(rarity)) source_.favour(member.graph);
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

  void submit(const Group& group, const Candidate& member, const Outcome& outcome) {
    if (!outcome.isBug()) return;
    source_.novelty().noteRepeat(member);
    Finding finding = findingOf(member.graph, outcome, member.generator);
    finding.without = group.without;
    // Outside a batch, every call that the guards refuse would be compiled for.
    if (outcome.mismatch && member.graph.callCount() >= kManyCalls) {
      Graph cut = member.graph;
      const size_t call =
          std::exchange(finding.outcome.mismatch->slot.call, std::min<size_t>(outcome.mismatch->slot.call, 1));
      cut.furtherCalls.assign(std::min<size_t>(call, 1), member.graph.inputsOfCall(call));
      finding.program = cut;
    }
    if (group.members.size() > 1) finding.pack = group.pack().joined();
    triage_.submit(std::move(finding), crediting(member.generator));
  }

  // Its interpreter is patched for batches and measures coverage. Those of `workers_`, which confirm, are neither.
  SupervisedTarget runner_;
  CandidateSource source_;
  GeneratorScheduler scheduler_;
  ScriptRounds scripts_;
  // Of the round under way.
  double yield_ = 0;
  DecompositionPrecheck precheck_;
  size_t roundSize_ = smallestRound();
  // Those that this release has refused, since they are of a later or an earlier one.
  std::unordered_set<std::string> unknownOptions_;
  std::unordered_set<uint32_t> signals_;
  std::unordered_map<uint32_t, uint64_t> focusHits_;
  double packsRun_ = 0;
};

}  // namespace

std::unique_ptr<Job> makeBatchJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir, Scoreboard& board,
                                  Job::Clock::time_point start) {
  return std::make_unique<BatchJob>(campaign, std::move(plan), workdir, board, start);
}

}  // namespace tensift
