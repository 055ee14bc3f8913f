#include "targets/target_kind.h"

#include <algorithm>

namespace tensift {

std::span<const TargetKind> targetKinds() {
  static const std::vector<TargetKind> kKinds{
#define TARGET(name) name##Kind(),
#include "targets/targets.def"
#undef TARGET
  };
  return kKinds;
}

std::vector<std::string_view> targetNames() {
  std::vector<std::string_view> names;
  for (const TargetKind& kind : targetKinds()) names.push_back(kind.name);
  return names;
}

const TargetKind* findTargetKind(std::string_view name) {
  const auto found = std::ranges::find(targetKinds(), name, &TargetKind::name);
  return found == targetKinds().end() ? nullptr : &*found;
}

}  // namespace tensift
