#pragma once

#include "compiler/rules/rules.h"

namespace tensift::compiler {

// What one node of a program is decomposed with.
struct RuleSite {
  const Graph& source;
  // Those of the call, for its Python numbers.
  const std::vector<Input>& inputs;
  PrimitiveGraph& graph;
  const Context& context;
};

// The node's results as primitives; of one that writes, what it writes. Both throw NoRule.
Results applyRule(const Rule& rule, const Node& node, const Scope& scope, const RuleSite& site);
Results inlineCustomOperator(const Node& node, const Scope& scope, const RuleSite& site);

}  // namespace tensift::compiler
