#include "fuzz/schedule/rewrite_patterns.h"

#include <algorithm>

#include "graph/ops/catalogue.h"
#include "targets/supervised_target.h"

namespace tensift {

std::vector<Json> rewritePatternsOf(const TargetSpec& target) {
  if (!target.can().takesInductorOptions || !target.can().runsInPython) return {};
  // An interpreter of its own, since only one that has not compiled yet can watch them being registered.
  std::vector<Json> patterns =
      SupervisedTarget(target).callPython("worker.patterns.registered", {{"imports", target.settings.imports}});
  const auto isUnknown = [](const Json& node) { return findOperator(node.at("op").get<std::string>()) == nullptr; };
  std::erase_if(patterns, [&](const Json& pattern) { return std::ranges::any_of(pattern.at("nodes"), isUnknown); });
  return patterns;
}

}  // namespace tensift
