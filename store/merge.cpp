#include "store/merge.h"

#include "store/attribution.h"
#include "store/identity.h"
#include "store/record.h"

namespace tensift {
namespace {

// The lower the better. The text only makes the order total.
auto rankOf(const Case& one) {
  const auto progress = std::tuple(!one.reduced, -static_cast<int>(one.next), -one.misses);
  return std::tuple(progress, one.program.size(), -std::ssize(one.bisection.releases), dumpJson(Json(one.finding())));
}

// Two records of one case as one, under the id of the first. Their order changes nothing else.
Case combined(Store& store, const Case& a, const Case& b) {
  const bool isFirstBetter = rankOf(a) <= rankOf(b);
  Case whole = isFirstBetter ? a : b;
  Case other = isFirstBetter ? b : a;
  whole.id = a.id;
  for (const auto& [origin, hits] : other.hitsByOrigin)
    whole.hitsByOrigin[origin] = std::max(whole.hitsByOrigin[origin], hits);
  addHistory(whole, other);
  whole.formerIds.insert(b.id);
  whole.formerIds.erase(a.id);
  if (a.id == b.id) whole.sameAs = std::max(a.sameAs, b.sameAs);
  if (!other.reduced || other.program.anonymousText() == whole.program.anonymousText()) return whole;
  Case kept{other.finding(), bugId(a.id + other.program.anonymousText()), other.signature, Step::Done};
  std::tie(kept.firstSeen, kept.lastSeen, kept.foundAt) = std::tie(other.firstSeen, other.firstSeen, other.foundAt);
  kept.sameAs = a.id;
  if (!store.find(kept.id)) store.put(kept);
  return whole;
}

bool areTwoBugs(const Case& a, const Case& b) {
  return a.reduced && b.reduced && a.sameAs.empty() && b.sameAs.empty() && !areOne(causeOf(a), causeOf(b));
}

// By symptom. Reading them again for each case would take a large merge minutes.
using Alike = std::map<std::string, std::vector<Bug>>;

// The same entry leads whichever store comes first.
void linkByCause(Store& store, Case& one, Alike& cache) {
  const auto [alike, isUnread] = cache.try_emplace(indexOf(one.outcome));
  if (isUnread) alike->second = store.bugsLike(one.outcome);
  const std::optional<Attribution> found = attribute(alike->second, one);
  const bool leads = found && (found->isGraver || (!found->isMilder && one.foundAt < found->entry.foundAt));
  if (found && found->entry.mark.status.empty() && (leads || !one.mark.status.empty())) {
    store.change(found->entry.id, [&](Case& entry) { entry.sameAs = one.id; });
    cache.erase(alike);
    return;
  }
  if (found) one.sameAs = found->entry.id;
  alike->second.push_back({one, 0, one.mark.status.empty() ? one.sameAs : ""});
}

Absorbed absorbOne(Store& store, Case given, Alike& cache) {
  Absorbed answer{given.id, given.id};
  std::optional<Case> own = store.find(given.id);
  if (own && areTwoBugs(*own, given)) {
    given.formerIds.insert(given.id);
    given.id = bugId(given.id + given.program.anonymousText());
    own = store.find(given.id);
  }
  // It was here before it got its final id.
  for (const std::string& id : std::set(given.formerIds)) {
    const std::optional<Case> earlier = store.find(id);
    if (!earlier || earlier->id != id || earlier->next == Step::Done) continue;
    given = combined(store, given, *earlier);
    store.remove(id);
  }
  Case whole = own ? combined(store, *own, given) : given;
  if (whole.next == Step::Done && whole.sameAs.empty() && (!own || own->next != Step::Done))
    linkByCause(store, whole, cache);
  answer.id = whole.id;
  answer.hasChanged = !own || Json(*own) != Json(whole);
  if (answer.hasChanged) store.put(whole);
  return answer;
}

}  // namespace

std::vector<Absorbed> absorb(Store& store, std::vector<Case> cases) {
  std::ranges::sort(cases, {}, [](const Case& one) { return std::tuple(!one.sameAs.empty(), one.foundAt, one.id); });
  std::map<std::string, std::string> idsHere;
  std::vector<Absorbed> answers;
  Alike cache;
  const auto absorbAll = [&] {
    for (Case& given : cases) {
      if (idsHere.contains(given.sameAs)) given.sameAs = idsHere[given.sameAs];
      const Absorbed answer = absorbOne(store, given, cache);
      idsHere[given.id] = answer.id;
      if (given.next >= Step::Reduce) answers.push_back(answer);
    }
  };
  if (!cases.empty()) store.atomically(absorbAll);
  return answers;
}

}  // namespace tensift
