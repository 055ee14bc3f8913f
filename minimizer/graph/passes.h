#pragma once

#include <algorithm>

#include "minimizer/graph/reducer.h"

// A pass only proposes candidates. It need not keep them valid or simpler: the reducer sees to both.
namespace tensift {

// structure.cpp
void dropSettings(Reducer& reducer);
void dropOutputs(Reducer& reducer);
void keepOneStretch(Reducer& reducer);
void cutTail(Reducer& reducer);
void turnNodesIntoInputs(Reducer& reducer);
void bypassNodes(Reducer& reducer);
void deleteNodes(Reducer& reducer);
void dropMutations(Reducer& reducer);
// Where any write would do, it becomes kPlainWrite, so that one cause has one program.
void simplifyWrites(Reducer& reducer);
// The node's users read its operand number `choice` instead, or its last if it has fewer. Without any, it stays.
void bypassNode(Graph& graph, size_t position, size_t choice);

// functions.cpp
void inlineFunctions(Reducer& reducer);
void simplifyFunctions(Reducer& reducer);

// shapes.cpp
void shrinkLargeExtents(Reducer& reducer);
void cropToWrongElement(Reducer& reducer);
void shrinkExtents(Reducer& reducer);
void dropInputDims(Reducer& reducer);

// arguments.cpp
void simplifyArguments(Reducer& reducer);

// inputs.cpp
void inlineNumbers(Reducer& reducer);
void simplifyLayouts(Reducer& reducer);
void simplifyDTypes(Reducer& reducer);
void simplifyValues(Reducer& reducer);

// Delta debugging over a list that each success shortens: halves, then quarters, down to single items.
template <typename Count, typename Attempt>
void overChunks(const Count& count, const Attempt& attemptRange) {
  for (size_t chunk = count(); chunk > 0;) {
    chunk = (chunk + 1) / 2;
    for (size_t first = 0; first < count();) {
      if (!attemptRange(first, std::min(first + chunk, count()))) first += chunk;
    }
    if (chunk == 1) break;
  }
}

template <typename Item>
void eraseRange(std::vector<Item>& items, size_t first, size_t last) {
  items.erase(items.begin() + first, items.begin() + last);
}

}  // namespace tensift
