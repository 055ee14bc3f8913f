#pragma once

#include <functional>

#include "graph/ir/graph.h"

// Numbers that a program computes from the sizes of its tensors.
namespace tensift {

// As Python spells them, in the order of SizeStep::Operation. The last two are functions.
inline constexpr auto kSizeOperations = std::to_array<std::string_view>({"+", "-", "*", "//", "%", "min", "max"});

// Whether the operation, written after the other, would be done before it.
bool bindsTighter(SizeStep::Operation operation, SizeStep::Operation other);

// "(x.size(0) + 1) // 2", which is Python too. `nameOf` spells a tensor.
std::string spelled(const ReadNumber& read, const std::function<std::string(const std::string&)>& nameOf);

// With Python's rounding. Nothing after a division by zero or an overflow.
std::optional<int64_t> sizeFrom(const ReadNumber& read,
                                const std::function<int64_t(const std::string&, int64_t dim)>& sizeOf);

}  // namespace tensift
