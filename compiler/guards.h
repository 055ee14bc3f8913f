#pragma once

#include "compiler/context.h"
#include "compiler/host.h"
#include "compiler/ir/size.h"

namespace tensift::compiler {

// What differs between two calls, other than sizes, so that they need code of their own. Empty if nothing does.
std::string_view brokenAssumption(const std::vector<Input>& compiled, const std::vector<Input>& given,
                                  const FaultSet& faults = {});

// All that one compilation assumed about its call.
class Guards {
 public:
  Guards(const Graph& graph, std::vector<Input> inputs, const Host& host);

  // An input's shape, with a symbol for each dynamic size. Sizes of 0 and 1 are never symbols.
  const Sizes& shapeOf(size_t input) const { return shapes_[input]; }
  // The host's answer, which later calls have to give too.
  const NodeFacts& factsOf(size_t node);

  bool hold(const std::vector<Input>& inputs, const Host& host, const FaultSet& faults) const;
  Shape symbolValues(const std::vector<Input>& inputs) const;
  const std::vector<Guard>& onSizes() const { return onSizes_; }

 private:
  bool fits(size_t position, const Input& input) const;

  std::vector<Input> inputs_;
  // Only while compiling.
  const Host& host_;
  std::vector<Sizes> shapes_;
  // For each symbol, its input and dimension.
  std::vector<std::pair<size_t, size_t>> symbols_;
  std::vector<Guard> onSizes_;
  std::vector<std::pair<size_t, NodeFacts>> onFacts_;
};

}  // namespace tensift::compiler
