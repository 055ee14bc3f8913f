#include "fuzz/schedule/eager_crash_backoff.h"

#include "graph/ops/catalogue.h"
#include "oracle/eager/eager.h"

namespace tensift {
namespace {

constexpr double kTriesAfterDeath = 0.3;

const Operator* lastOperatorOf(const Graph& graph) {
  return graph.nodes.empty() ? nullptr : findOperator(graph.nodes.back().op);
}

}  // namespace

bool EagerCrashBackoff::note(const Graph& program) {
  const Operator* last = lastOperatorOf(program);
  return last != nullptr && ++counts[std::string(last->name)] == 1;
}

void EagerCrashBackoff::steerAround(const Graph& trial, Random& random) const {
  const Operator* last = counts.empty() ? nullptr : lastOperatorOf(trial);
  const auto entry = last == nullptr ? counts.end() : counts.find(last->name);
  if (entry != counts.end() && !random.chance(std::pow(kTriesAfterDeath, entry->second - 1)))
    throw EagerError("it has died of this operator before");
}

}  // namespace tensift
