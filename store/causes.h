#pragma once

#include "corpus/known.h"
#include "store/case.h"

// When two findings are one bug; docs/campaigns.md has the rules.
namespace tensift {

// Goes by what reducing and bisecting have shown of both.
bool haveOneCause(const Finding& a, const Finding& b);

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

// Null for a bug that is new, and for one that has come back in a release that was free of it.
const KnownBug* findKnown(const Finding& finding);

}  // namespace tensift
