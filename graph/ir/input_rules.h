#pragma once

#include <string>

#include "graph/ir/graph.h"

namespace tensift {

constexpr int64_t kMaxInputElements = int64_t{1} << 26;
constexpr size_t kMaxInputRank = 32;

// Why the inputs of one call cannot be laid out in memory, or nothing.
std::string findInputFault(const Input& input, const std::vector<Input>& callInputs);

}  // namespace tensift
