#pragma once

#include <functional>
#include <set>
#include <string>

namespace tensift {

// The ATen operators that a compiler would be shown for what `action` runs, by their plain names: those that it calls,
// those that they are mere shorthands for, and those of the backward pass. Not those that a kernel calls for itself.
std::set<std::string> operatorsDispatchedBy(const std::function<void()>& action);

}  // namespace tensift
