#pragma once

#include "store/case.h"

// What a finding is called, and what it is looked up by.
namespace tensift {

// By base name, and an in-place form as its plain twin.
std::string operatorOf(const Node& node);

// The arguments that choose among an operator's ways of working: "floor", "argument 3".
std::set<std::string> flagsOf(const Node& node);

// What is out of the ordinary in inputs and settings: "int", "empty", "nonfinite". A minimal program needs all of it.
std::set<std::string> conditionsOf(const Graph& graph);

// With those inside functions.
std::vector<Node> allNodesOf(const Graph& graph);

// How it fails, with no word of the program.
std::string symptomOf(const Outcome& outcome);

// Equal for any two failures that can have one cause.
std::string indexOf(const Outcome& outcome);

std::string signatureOf(const Finding& finding);

}  // namespace tensift
