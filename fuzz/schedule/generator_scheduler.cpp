#include "fuzz/schedule/generator_scheduler.h"

#include <algorithm>
#include "fuzz/generators/names.h"
#include "support/error.h"

namespace tensift {

GeneratorScheduler::GeneratorScheduler(const std::vector<std::string>& names, bool isForBatches, bool isGuided,
                                       const std::map<std::string_view, double>& ownWeights)
    : memory_(isForBatches ? 6 : 1000), failuresToGiveUp_(isForBatches ? 4 : 500), isGuided_(isGuided) {
  for (size_t number = 0; number < generators().size(); ++number) {
    const GeneratorInfo& info = generators()[number];
    const double weight = ownWeights.contains(info.name) ? ownWeights.at(info.name)
                          : isForBatches                 ? info.weightInBatches
                                                         : info.weightInProcess;
    const bool isChosen =
        names.empty() ? weight > 0 && (isGuided || !info.needsParents) : std::ranges::count(names, info.name) > 0;
    if (isChosen) entries_.push_back({number, std::max(weight, 1.0)});
  }
  for (Entry& entry : entries_)
    entry.progress = names.empty() ? generators()[entry.generator].secondsToStart / shareOf(entry.generator) : 0;
}

void GeneratorScheduler::stagger(size_t job) {
  if (!entries_.empty())
    std::ranges::rotate(entries_, entries_.begin() + static_cast<ptrdiff_t>(job % entries_.size()));
}

size_t GeneratorScheduler::choose() const {
  return std::ranges::min_element(entries_, {}, &Entry::progress)->generator;
}

double GeneratorScheduler::shareOf(size_t generator) const {
  double weights = 0;
  double rates = 0;
  for (const Entry& entry : entries_) {
    weights += entry.weight;
    rates += entry.rate();
  }
  const auto own = std::ranges::find(entries_, generator, &Entry::generator);
  if (own == entries_.end()) return 0;
  return rates > 0 && isGuided_ ? ((own->weight / weights) + (own->rate() / rates)) / 2 : own->weight / weights;
}

void GeneratorScheduler::note(size_t generator, double cost, double yield) {
  const auto entry = std::ranges::find(entries_, generator, &Entry::generator);
  if (entry == entries_.end()) return;
  entry->recentCost += cost - (entry->recentCost / memory_);
  entry->recentYield += yield - (entry->recentYield / memory_);
  entry->progress += cost / shareOf(generator);
  entry->failuresInARow = 0;
}

void GeneratorScheduler::noteFailure(size_t generator) {
  const auto entry = std::ranges::find(entries_, generator, &Entry::generator);
  if (entry != entries_.end() && ++entry->failuresInARow == failuresToGiveUp_) entries_.erase(entry);
  if (entries_.empty())
    throw InputError("the generators make no program of just these operators and dtypes; allow more of either");
}

}  // namespace tensift
