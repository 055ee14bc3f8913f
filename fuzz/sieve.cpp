#include "fuzz/sieve.h"

#include <algorithm>
#include <queue>

namespace tensift {
namespace {

// What a program costs beyond its operators, in operators.
constexpr double kOverhead = 1;
// Those that eager rejects have no features, and may show an error that the compiler swallows.
constexpr double kNoveltyOfRejected = 2;
constexpr double kNoveltyOfNewEdges = 1;
constexpr double kPullOfFocus = 30;

}  // namespace

double Sieve::wasteOf(const Candidate& candidate) const {
  double waste = 0;
  for (const uint32_t feature : candidate.features) {
    if (const auto entry = records_.find(feature); entry != records_.end())
      waste = std::max<double>(waste, entry->second.repeats / (entry->second.tries + 1));
  }
  return waste;
}

double Sieve::worthOf(const Candidate& candidate) const {
  double novelty = candidate.features.empty() ? kNoveltyOfRejected : candidate.newEdges > 0 ? kNoveltyOfNewEdges : 0;
  double focus = 0;
  for (const uint32_t feature : candidate.features) {
    const auto entry = records_.find(feature);
    const Record record = entry == records_.end() ? Record{} : entry->second;
    novelty += 1 / (1 + record.tries);
    focus = std::max<double>(focus, record.focus / (record.tries + 1));
  }
  const double cost = kOverhead + static_cast<double>(candidate.graph.nodes.size());
  return novelty / cost * std::pow(1 - wasteOf(candidate), 4) * (1 + (kPullOfFocus * focus));
}

// Each choice makes the others worth less and never more, so only the one on top needs a second look.
std::vector<Candidate> Sieve::choose(std::vector<Candidate> candidates, size_t operators) {
  std::priority_queue<std::pair<double, size_t>> queue;
  for (size_t i = 0; i < candidates.size(); ++i) queue.emplace(worthOf(candidates[i]), i);
  std::vector<Candidate> chosen;
  for (size_t taken = 0; taken < operators && !queue.empty();) {
    const auto [earlier, index] = queue.top();
    queue.pop();
    if (const double worth = worthOf(candidates[index]); worth < earlier) {
      queue.emplace(worth, index);
      continue;
    }
    for (const uint32_t feature : candidates[index].features) ++records_[feature].tries;
    taken += std::max<size_t>(candidates[index].graph.nodes.size(), 1);
    chosen.push_back(std::move(candidates[index]));
  }
  return chosen;
}

// One of its operators is to blame, and the others clear themselves in later programs.
void Sieve::noteRepeat(const Candidate& candidate) {
  for (const uint32_t feature : candidate.features)
    records_[feature].repeats += 1 / std::sqrt(static_cast<float>(candidate.graph.nodes.size()));
}

void Sieve::noteFocus(const Candidate& candidate, double share) {
  for (const uint32_t feature : candidate.features) records_[feature].focus += static_cast<float>(share);
}

}  // namespace tensift
