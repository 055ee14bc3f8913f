#include "store/priority.h"

#include <algorithm>
#include "emit/python.h"
#include "graph/ir/ordinary.h"

namespace tensift {
namespace {

// By Kind.
constexpr auto kHarms = std::to_array<std::pair<Priority, std::string_view>>({
    {Priority::High, "a silent wrong value"},
    {Priority::High, "a silent wrong gradient"},
    {Priority::Normal, "a wrong dtype"},
    {Priority::High, "a silent wrong shape"},
    {Priority::Normal, "results that share memory otherwise than in eager"},
    {Priority::High, "a silent wrong write"},
    {Priority::Low, "an invalid call that the compiler accepts"},
    {Priority::Low, "right values with other strides"},
});

bool isRegression(const Bisection& bisection) {
  const auto bad = std::ranges::find_if(bisection.releases, &Variant::failsAlike);
  return bad != bisection.releases.end() && bisection.firstFixed().empty() &&
         std::ranges::count(bisection.releases.begin(), bad, Verdict::Ok, &Variant::verdict) > 0;
}

// Minimizing drops an option that the bug does not need, so one that is left keeps it from stock PyTorch.
std::string testingOptionOf(const Graph& graph) {
  const auto option = std::ranges::find_if(graph.options, [](const NamedArg& one) {
    return one.keyword == kOtherChoicesOption || one.keyword.starts_with("test_configs.") ||
           one.keyword.starts_with("debug_");
  });
  return option == graph.options.end() ? "" : option->keyword;
}

std::pair<Priority, std::string_view> harmOf(const Outcome& outcome) {
  if (outcome.mismatch) return kHarms[static_cast<size_t>(outcome.mismatch->kind)];
  if (outcome.eagerRejects) return {Priority::Low, "a crash on an invalid call"};
  if (outcome.isDeath()) return {Priority::High, "a dead process"};
  return {Priority::Normal, outcome.verdict == Verdict::Timeout ? "a hang" : "an error"};
}

}  // namespace

Ranking rankingOf(const Finding& bug) {
  const auto [priority, words] = harmOf(bug.outcome);
  const std::string harm(words);
  if (priority == Priority::Low) return {priority, harm};
  if (const std::string edge = edgeCaseIn(bug.program.graph()); !edge.empty())
    return {Priority::Low, harm + (bug.reduced ? " that needs " : " seen with ") + edge};
  if (const std::string option = testingOptionOf(bug.program.graph()); !option.empty() && bug.reduced)
    return {Priority::Low, harm + " that needs " + option + ", which only tests switch on"};
  if (isRegression(bug.bisection))
    return {Priority::High, harm + " on ordinary inputs, new in " + bug.bisection.firstBad()};
  // It says nothing about the compiler, and is mostly met through an odd layout or an `out`.
  if (bug.outcome.stage() == kEagerStage) return {Priority::Low, harm + " in eager"};
  return {priority, harm + " on ordinary inputs"};
}

}  // namespace tensift
