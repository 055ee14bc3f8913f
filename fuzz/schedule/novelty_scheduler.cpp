#include "fuzz/schedule/novelty_scheduler.h"

#include <algorithm>
#include <queue>

#include "fuzz/schedule/packing.h"
#include "graph/ir/settings.h"

namespace tensift {
namespace {

// What a program costs beyond its operators, in operators.
constexpr double kOverhead = 1;
constexpr double kNoveltyOfNewEdges = 1;
// Where the precheck has seen all that there is to see.
constexpr double kWorthAfterPrecheck = 0.2;
constexpr double kPullOfFocus = 30;

// Settings bring many features and cost much, so novelty alone would spend most of the time on them.
struct Quota {
  bool (*covers)(const Graph&);
  double share;
};

// Not nothing, since --config may put every program under a quota.
constexpr double kWorthBeyondQuota = 0.01;

constexpr auto kQuotas = std::to_array<Quota>({
    // Symbolic sizes make compiling about five times as slow.
    {[](const Graph& graph) {
       const auto isMarked = [](const Input& input) { return !input.dynamicDims.empty(); };
       return isCompiledAgain(graph) || std::ranges::any_of(graph.inputs, isMarked) ||
              std::ranges::count(graph.options, "dynamic", &NamedArg::keyword) > 0;
     },
     0.13},
    {[](const Graph& graph) { return std::ranges::any_of(graph.inputs, &Input::requiresGrad); }, 0.28},
    // These keep a program out of packs.
    {[](const Graph& graph) { return !graph.options.empty() || hasContext(graph); }, 0.2},
});

}  // namespace

double NoveltyScheduler::wasteOf(const Candidate& candidate) const {
  double waste = 0;
  for (const uint32_t feature : candidate.features) {
    if (const auto entry = records_.find(feature); entry != records_.end())
      waste = std::max<double>(waste, entry->second.repeats / (entry->second.tries + 1));
  }
  return waste;
}

double NoveltyScheduler::worthOf(const Candidate& candidate) const {
  if (candidate.isSuspect) return INFINITY;
  double novelty = candidate.newEdges > 0 ? kNoveltyOfNewEdges : 0;
  double focus = 0;
  for (const uint32_t feature : candidate.features) {
    const auto entry = records_.find(feature);
    const Record record = entry == records_.end() ? Record{} : entry->second;
    novelty += 1.0 / (1 + tried_.of(feature));
    focus = std::max<double>(focus, record.focus / (record.tries + 1));
  }
  const double cost = kOverhead + static_cast<double>(candidate.graph.nodes.size());
  if (!candidate.isLowered || candidate.isLikelyToFail) novelty *= kWorthAfterPrecheck;
  for (size_t i = 0; i < kQuotas.size(); ++i) {
    const bool isUsedUp =
        static_cast<double>(underQuota_.at(i)) > kQuotas[i].share * static_cast<double>(operatorsChosen_);
    if (isUsedUp && kQuotas[i].covers(candidate.graph)) novelty *= kWorthBeyondQuota;
  }
  return novelty / cost * std::pow(1 - wasteOf(candidate), 4) * (1 + (kPullOfFocus * focus));
}

// Each choice makes the others worth less, so only the one on top needs a second look.
std::vector<Candidate> NoveltyScheduler::choose(std::vector<Candidate> candidates, size_t operators) {
  std::priority_queue<std::pair<double, size_t>> queue;
  for (size_t i = 0; i < candidates.size(); ++i) queue.emplace(worthOf(candidates[i]), i);
  std::vector<Candidate> chosen;
  for (size_t taken = 0; !queue.empty() && (taken < operators || candidates[queue.top().second].isSuspect);) {
    const auto [earlier, index] = queue.top();
    queue.pop();
    Candidate& candidate = candidates[index];
    if (const double worth = worthOf(candidate); worth < earlier) {
      queue.emplace(worth, index);
      continue;
    }
    for (const uint32_t feature : candidate.features) {
      ++records_[feature].tries;
      tried_.add(feature);
    }
    const size_t size = std::max<size_t>(candidate.graph.nodes.size(), 1);
    taken += size;
    operatorsChosen_ += size;
    for (size_t i = 0; i < kQuotas.size(); ++i) underQuota_.at(i) += kQuotas[i].covers(candidate.graph) ? size : 0;
    chosen.push_back(std::move(candidate));
  }
  return chosen;
}

// One of its operators is to blame, and the others clear themselves in later programs.
void NoveltyScheduler::noteRepeat(const Candidate& candidate) {
  for (const uint32_t feature : candidate.features)
    records_[feature].repeats += 1 / std::sqrt(static_cast<float>(candidate.graph.nodes.size()));
}

void NoveltyScheduler::noteFocus(const Candidate& candidate, double share) {
  for (const uint32_t feature : candidate.features) records_[feature].focus += static_cast<float>(share);
}

}  // namespace tensift
