#include "compiler/faults.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "support/error.h"

namespace tensift::compiler {

FaultSet::FaultSet(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto* row = std::ranges::find(kFaults, name, &FaultInfo::name);
    if (row != kFaults.end()) {
      planted_.set(static_cast<size_t>(row->fault));
    } else if (name == "all") {
      planted_.set();
    } else {
      throw InputError(fmt::format("there is no fault '{}'; choose from {}, or all", name,
                                   fmt::join(kFaults | std::views::transform(&FaultInfo::name), ", ")));
    }
  }
}

}  // namespace tensift::compiler
