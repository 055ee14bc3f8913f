#include "fuzz/schedule/recorded_patterns.h"

#include <algorithm>

#include "graph/ops/catalogue.h"
#include "targets/supervised_target.h"

namespace tensift {

std::vector<Json> recordedPatterns(const GeneratorInfo& generator, const TargetSpec& target, uint64_t seed) {
  if (!target.can().runsInPython || (generator.needsInductor && !target.can().takesInductorOptions)) return {};
  const Json arguments = generator.needsInductor ? Json{{"imports", target.settings.imports}} : Json{{"seed", seed}};
  // An interpreter of its own: only one that has not compiled yet can watch Inductor register its patterns, and
  // PyTorch's test modules change global settings.
  std::vector<Json> patterns = SupervisedTarget(target).callPython(std::string(generator.recordedBy), arguments);
  const auto isUnknown = [](const Json& node) { return findOperator(node.at("op").get<std::string>()) == nullptr; };
  std::erase_if(patterns, [&](const Json& pattern) { return std::ranges::any_of(pattern.at("nodes"), isUnknown); });
  return patterns;
}

}  // namespace tensift
