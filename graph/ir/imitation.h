#pragma once

#include "graph/ir/graph.h"

// Seeded values in place of real ones, which may be too many to carry or too private to show.
namespace tensift {

inline constexpr size_t kMaxCarriedCells = 1 << 14;

// Of more cells than that, it keeps an even sample.
void abridge(Tensor& tensor);
inline bool isAbridged(const Tensor& tensor) { return tensor.cells.size() != tensor.type.cellCount(); }

// Gives the input seeded values of about the same mean and spread, and within the same bounds.
void imitate(Input& input, const std::vector<Cell>& cells);

}  // namespace tensift
