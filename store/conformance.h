#pragma once

#include "store/bug.h"
#include "store/history.h"

// Which operators a vendor's backend gets right, at which dtypes.
namespace tensift {

// The worst first.
inline constexpr auto kConformanceResults = std::to_array<const char*>({"wrong", "refused", "fell_back", "passes"});

// Whether its backend is another than PyTorch's own.
bool isVendors(const TargetSpec& target);

// A pass counts for each operator that reads an input. Any other result counts only where one operator must have caused
// it.
void noteConformance(Conformance& table, const Graph& graph, const Outcome& outcome);

// Of these campaigns together, and of the minimal programs of their bugs.
Conformance conformanceOf(const std::vector<CampaignRecord>& campaigns, const std::vector<Bug>& bugs);

}  // namespace tensift
