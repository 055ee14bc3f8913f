#pragma once

#include <set>
#include <string>

#include "fuzz/generate/builder.h"

namespace tensift {

// A valid program around one operator of the catalogue, on plain inputs; nothing if this try has failed.
std::optional<Graph> programAround(const Operator& op, Random& random, bool backward);

// The ATen operators that such programs show to a compiler, from a few tries for each row.
std::set<std::string> operatorsReached();

}  // namespace tensift
