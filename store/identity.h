#pragma once

#include "store/bug.h"

// When two findings are one bug; docs/campaigns.md has the rules.
namespace tensift {

// By base name, an in-place form as its plain twin, and with those inside functions.
std::vector<std::string> operatorsOf(const Graph& graph);

// What is out of the ordinary in a program: "int", "empty", "nonfinite", "floor". A minimal one needs all of it.
std::set<std::string> conditionsOf(const Graph& graph);

// How it fails, with no word of the program.
std::string symptomOf(const Outcome& outcome);

// The signature that a bug with this compiler, outcome and program gets. An entry keeps the one that it was stored
// under, since its id comes from that.
std::string identityOf(const Bug& bug);

}  // namespace tensift
