#pragma once

#include "store/store.h"
#include "triage/graph_reduction.h"

namespace tensift {

// Reduces a finding until it is the program of a stored bug, or can be none of them. Gives that bug.
std::optional<Bug> findRepeated(SupervisedTarget& target, const Store& store, Bug& finding, ReductionHooks hooks);

// Whether a finding would take a reduction to identify, and has all that a stored bug with its symptom needs.
bool isLikelyRepeat(const Store& store, const Bug& finding);

// The signature that a finding would be stored under. Where an error does not identify itself, this reduces it.
std::string identify(SupervisedTarget& target, Bug finding);

}  // namespace tensift
