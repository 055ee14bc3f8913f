#pragma once

#include "corpus/known.h"
#include "store/case.h"

// When two findings are one bug; docs/campaigns.md has the rules.
namespace tensift {

// What reducing and bisecting have shown of why a program fails.
struct Cause {
  // The compiler that has failed, and the one whose bug it is, which for an early stage may be another.
  std::string compiler{};
  std::string owner{};
  std::string symptom{};
  std::string narrowCure{};
  // Two findings of one compiler that fail alike have one cause if they share any of it.
  std::set<std::string> evidence{};
  std::set<std::string> constructs{};
  // Null for a bug that is new, and for one that has come back in a release that was free of it.
  const KnownBug* known = nullptr;
};

Cause causeOf(const Finding& finding);
bool areOne(const Cause& a, const Cause& b);

// Whether its cure touches just one operator or pattern, so that whatever else it cures there has the same cause.
bool hasNarrowCure(const Finding& finding);

// Whether a program that need not be minimal has the operators, flags and edge values of a minimal one.
bool contains(const Program& program, const Finding& minimal);

// The graph with `standIn` of the first operand in place of each of these operators.
Graph withStandIn(Graph graph, const std::vector<std::string>& operators, const std::string& standIn);
bool computes(const Node& node);

// The known bugs that its compiler may have, and that fail as it does.
std::vector<const KnownBug*> knownBugsLike(const Finding& finding);
Finding asFinding(const KnownBug& known, const Finding& like);

}  // namespace tensift
