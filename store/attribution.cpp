#include "store/attribution.h"

#include "store/bug_status.h"
#include "store/priority.h"

namespace tensift {

std::optional<Attribution> attribute(const std::vector<Bug>& alike, const Case& one,
                                     const std::function<bool(const Bug& match, const Bug& entry)>& fits) {
  const Priority priority = rankingOf(one).priority;
  std::optional<Attribution> found;
  for (const Bug& match : alike) {
    const Bug& entry = match.listedUnder.empty() ? match : *std::ranges::find(alike, match.listedUnder, &Bug::id);
    const bool isBetter = !found || (match.signature == one.signature && found->match.signature != one.signature);
    if (!isBetter || entry.id == one.id || match.id == one.id || (!match.reduced && &match != &entry) ||
        (!entry.retests.empty() && isFixedIn(entry, releaseIn(one.environment, one.target))) || !fits(match, entry))
      continue;
    const Priority other = rankingOf(entry).priority;
    if (priority >= other || !entry.mark.dismisses()) found = {match, entry, (priority < other), (priority > other)};
  }
  return found;
}

std::optional<Attribution> attribute(const std::vector<Bug>& alike, const Case& one) {
  return attribute(alike, one, [cause = causeOf(one)](const Bug& match, const Bug& entry) {
    return (entry.next == Step::Done || !entry.mark.status.empty()) && areOne(match.cause, cause);
  });
}

std::string join(Store& store, Case one, const std::string& entry) {
  // A common bug of a fast target is met a million times in a night.
  constexpr int kMostWithOneSignature = 8;
  int twins = 0;
  for (const Bug& other : store.bugsLike(one.outcome)) {
    if (other.entry() != entry || other.id == one.id || other.signature != one.signature) continue;
    twins += other.program.anonymousText() == one.program.anonymousText() ? kMostWithOneSignature : 1;
  }
  if (twins >= kMostWithOneSignature) {
    store.fold(one.id, entry);
    return entry;
  }
  one.sameAs = entry;
  one.next = Step::Done;
  store.saveProgress(one);
  return one.id;
}

void addHistory(Case& heir, const Case& other) {
  heir.firstSeen = std::min(heir.firstSeen, other.firstSeen);
  heir.lastSeen = std::max(heir.lastSeen, other.lastSeen);
  heir.foundAt = std::min(heir.foundAt, other.foundAt);
  if (other.mark.reference != heir.id) heir.mark = std::max(heir.mark, other.mark);
  heir.retests.insert(other.retests.begin(), other.retests.end());
  heir.formerIds.insert(other.formerIds.begin(), other.formerIds.end());
}

}  // namespace tensift
