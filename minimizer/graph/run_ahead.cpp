#include "minimizer/graph/run_ahead.h"

#include <map>

#include "graph/text/text.h"
#include "support/text.h"

namespace tensift {
namespace {

struct EnoughCandidates : std::exception {};

uint64_t keyOf(const Graph& graph) { return stableHash(printGraph(graph)); }

}  // namespace

void runAhead(void (*pass)(Reducer&), Reducer& reducer, const Subject& subject) {
  // Nothing for a candidate that eager or the target has ruled out.
  std::map<uint64_t, std::optional<Values>> values;
  std::unordered_set<uint64_t> failing;
  std::unordered_set<uint64_t> announced;
  std::vector<Graph> unknown;

  Subject rehearsal = subject;
  rehearsal.evaluate = [&](const Graph& candidate) {
    const auto [entry, isNew] = values.try_emplace(keyOf(candidate));
    if (isNew) entry->second = subject.evaluate(candidate);
    return entry->second;
  };
  rehearsal.stillFails = [&](const Graph& candidate) {
    if (failing.contains(keyOf(candidate))) return true;
    unknown.push_back(candidate);
    if (unknown.size() == subject.width) throw EnoughCandidates();
    return false;
  };
  rehearsal.onGain = [&](const Graph& simpler) {
    if (unknown.empty() && announced.insert(keyOf(simpler)).second) subject.onGain(simpler);
  };

  const Reducer start = reducer;
  do {
    unknown.clear();
    reducer = start;
    reducer.askInstead(rehearsal);
    try {
      pass(reducer);
    } catch (const EnoughCandidates&) {  // NOLINT(bugprone-empty-catch): they are in `unknown`
    }
    const std::vector<bool> answers = subject.whichStillFail(unknown);
    for (size_t i = 0; i < unknown.size(); ++i) {
      if (answers[i]) {
        failing.insert(keyOf(unknown[i]));
      } else {
        values[keyOf(unknown[i])].reset();
      }
    }
  } while (!unknown.empty());
  reducer.askInstead(subject);
}

}  // namespace tensift
