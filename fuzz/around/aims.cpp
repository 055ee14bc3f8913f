#include "fuzz/around/aims.h"

#include "graph/text/text.h"
#include "triage/bisect.h"
#include "triage/spectrum.h"
#include "worker/python_tools.h"

namespace tensift {

Aims::Aims(Finding bug, Executor& old, const std::optional<TargetSpec>& fixed) : old_(old) {
  // The in-tree compiler runs all variants sooner than it could trace a few.
  if (!old.spec().can().runsInPython || bug.outcome.isDeath() || isHang(bug)) return;
  Experiment experiment(old, bug);
  traced_ = {.program = bug.program,
             .with = cheapestInterventions(experiment) + Intervention{Intervention::Kind::TraceLines},
             .limits = {.seeks = bug.outcome},
             .isHasty = true,
             .shortcut = Shortcut::QuickBuild};
  for (const SuspectedPlace& place : bug.bisection.suspects)
    places_.emplace_back(place.file + ":" + place.function, place.line);
  if (!fixed) return;
  const Reached common = linesOf(parseGraph("tensift-graph 1\ninput x f32[2]\ny = neg(x)\nreturn y"));
  std::vector<std::string> functions;
  for (const auto& [function, lines] : linesOf(bug.program)) {
    if (!common.contains(function)) functions.push_back(function);
  }
  const Json arguments{{"pythons", {old.spec().python, fixed->python}}, {"functions", functions}};
  for (const std::string function : callPythonTool("sources.differing", arguments)) places_.emplace_back(function, 0);
}

Reached Aims::linesOf(const Program& program) const {
  Trial trial = traced_;
  trial.program = program;
  return old_.runOne(trial).outcome.reached;
}

bool Aims::areReachedBy(const Program& variant) const {
  const Reached reached = linesOf(variant);
  const auto isReached = [&](const std::pair<std::string, int>& place) {
    return place.second == 0 ? reached.contains(place.first) : reaches(reached, place.first, place.second);
  };
  return 2 * std::ranges::count_if(places_, isReached) >= std::ssize(places_);
}

}  // namespace tensift
