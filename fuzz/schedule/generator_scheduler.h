#pragma once

#include <map>
#include <string>
#include <vector>

namespace tensift {

// Shares time among generators. Half of it goes by their weights, and half by what each has lately yielded for its
// cost.
class GeneratorScheduler {
 public:
  // What a new bug is worth, where new coverage counts for 1.
  static constexpr double kYieldOfBug = 20;

  // With no names it takes all, but without guidance none that needs parents; and then yield counts for nothing.
  GeneratorScheduler(const std::vector<std::string>& names, bool isForBatches, bool isGuided,
                     const std::map<std::string_view, double>& ownWeights = {});

  // So that the jobs of a short campaign do not all spend it on the same first generators.
  void stagger(size_t job);
  // The number of the one that is furthest behind its share.
  size_t choose() const;
  // The cost may be in any unit.
  void note(size_t generator, double cost, double yield);
  // For one that has made no program. Throws InputError once all keep failing.
  void noteFailure(size_t generator);
  double shareOf(size_t generator) const;

 private:
  struct Entry {
    size_t generator;
    double weight;
    // Its costs so far, each divided by its share at the time.
    double progress = 0;
    double recentCost = 0;
    double recentYield = 0;
    int failuresInARow = 0;

    double rate() const { return recentCost > 0 ? weight * recentYield / recentCost : 0; }
  };

  std::vector<Entry> entries_;
  // How many turns of a generator count as recent.
  double memory_;
  int failuresToGiveUp_;
  bool isGuided_;
};

}  // namespace tensift
