#pragma once

#include "oracle/judge/judge.h"
#include "targets/builtin/compiled_calls.h"

namespace tensift {

// A call whose compiled code has misbehaved.
struct WrongCall {
  const Graph& graph;
  const EagerReference& eager;
  size_t call;
  compiler::Backend backend;
};

// Whether compiled code was at work, so that the pass to blame is not the one that raised the error.
bool isWrongCode(const Outcome& outcome);

// Finds the first rewrite after which the call goes wrong, by compiling it with less and less fuel.
Blame blame(const WrongCall& wrong, compiler::Settings settings, Judge& judge, WorkerStatus& status);

// The programs that end with an operator whose rule is blamed, and return its results. If the rule is wrong, one of
// them shows it. Empty where that does not follow, or the program is one of them.
std::vector<Graph> programsOfRuleAlone(const Graph& graph, const Outcome& outcome);

}  // namespace tensift
