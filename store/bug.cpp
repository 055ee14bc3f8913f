#include "store/bug.h"

namespace tensift {
namespace {

constexpr size_t kMaxOtherPrograms = 32;

// Merging can close a circle, of which the oldest case is the entry.
Bug& entryOf(Bug& bug, const std::map<std::string, Bug*>& byId) {
  std::vector<Bug*> way{&bug};
  while (way.back()->mark.status.empty() && byId.contains(way.back()->sameAs)) {
    Bug* next = byId.at(way.back()->sameAs);
    if (const auto again = std::ranges::find(way, next); again != way.end())
      return **std::min_element(again, way.end());
    way.push_back(next);
  }
  return *way.back();
}

}  // namespace

std::vector<Bug> asBugs(std::vector<Case> cases) {
  std::ranges::sort(cases, {}, [](const Case& one) { return std::tie(one.foundAt, one.id); });
  std::vector<Bug> bugs;
  bugs.reserve(cases.size());
  std::map<std::string, Bug*> byId;
  for (Case& one : cases) {
    Bug& bug = bugs.emplace_back(Bug{std::move(one)});
    for (const std::string& former : bug.formerIds) byId.try_emplace(former, &bug);
    byId[bug.id] = &bug;
  }
  for (Bug& bug : bugs) {
    Bug& entry = entryOf(bug, byId);
    for (const auto& [origin, hits] : bug.hitsByOrigin) {
      bug.hits += hits;
      if (&entry != &bug) entry.hits += hits;
    }
    if (&entry == &bug) continue;
    bug.listedUnder = entry.id;
    entry.sameCause.push_back(bug.id);
    entry.lastSeen = std::max(entry.lastSeen, bug.lastSeen);
    if (bug.reduced && bug.program.script() == nullptr && entry.otherPrograms.size() < kMaxOtherPrograms)
      entry.otherPrograms.insert(bug.program.text());
  }
  return bugs;
}

}  // namespace tensift
