#include "store/known_match.h"

#include <algorithm>
#include "graph/ops/catalogue.h"
#include "store/bug_status.h"
#include "store/identity.h"

namespace tensift {
namespace {

// An operator has many ways to go wrong, and one more operator may well make another bug.
bool looksAlike(const Bug& bug, const KnownBug& known) {
  if (!known.isVague && !needsCulprit(bug.outcome)) return true;
  if (known.script) {
    const auto isThere = [&](const std::string& one) { return std::ranges::count(bug.script->constructs, one) > 0; };
    return bug.script && std::ranges::all_of(known.script->constructs, isThere);
  }
  const auto standsFor = [&](const std::string& theirs, const std::string& ours) {
    const Operator* row = findOperator(ours);
    return theirs == ours || (theirs == known.bystander && row != nullptr && row->isPointwise());
  };
  return !bug.script && std::ranges::equal(operatorsOf(known.graph), operatorsOf(bug.graph), standsFor) &&
         (known.isVague || std::ranges::includes(conditionsOf(bug.graph), conditionsOf(known.graph)));
}

}  // namespace

const KnownBug* findKnown(const Bug& bug) {
  const std::string release = releaseIn(bug.environment, bug.target);
  const std::string symptom = symptomOf(bug.outcome);
  const auto fits = [&](const KnownBug& known) {
    if (known.target.empty() ? !bug.target.can().hasKnownBugs : known.target != bug.target.name) return false;
    return std::ranges::count(known.symptoms, symptom) > 0 && std::ranges::count(known.unaffected, release) == 0 &&
           looksAlike(bug, known);
  };
  const auto found = std::ranges::find_if(knownBugs(), fits);
  return found == knownBugs().end() ? nullptr : &*found;
}

}  // namespace tensift
