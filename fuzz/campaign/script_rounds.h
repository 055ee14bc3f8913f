#pragma once

#include "support/random.h"
#include "triage/script_triage.h"

namespace tensift {

// Fuzzes with the generators of python/tensift/generate/. Each script is screened in the runner's own interpreter, and
// one whose two sides differ by more than rounding goes to the judge of any other script.
class ScriptRounds {
 public:
  ScriptRounds(SupervisedTarget& runner, Workers& workers, const Store& store, TriageListener listener);

  // Before each round. It reads which constructs the open bugs need.
  void begin();
  // Writes and judges one script. A bug is cut back to the constructs that it needs, and then submitted.
  Verdict tryOne(const std::string& generator, Random& random, const std::function<void(Finding)>& submit);
  PackResult takeCoverage() { return std::exchange(coverage_, {}); }

 private:
  struct Screened {
    // A bug here is only a suspicion.
    Outcome outcome;
    // Too large a difference to be noise.
    bool isPlain = true;
  };

  // Null if the interpreter has died of it.
  Json call(const std::string& function, Json arguments);
  Screened screen(const Json& form);
  Json cutBack(Json form, const Outcome& suspicion);

  SupervisedTarget& runner_;
  Workers& workers_;
  const Store& store_;
  TriageListener listener_;
  // Of the script in hand: what chooses its grammar.
  Json choice_;
  std::set<std::vector<std::string>> constructsOfBugs_;
  // Those of bugs that were stored as graphs, or are yet to be confirmed.
  std::set<std::vector<std::string>> constructsSubmitted_;
  PackResult coverage_;
};

}  // namespace tensift
