#pragma once

#include "graph/ir/graph.h"

namespace tensift::compiler {

// What cannot be known of a node without knowing its operator, or how eager lays tensors out.
struct NodeFacts {
  std::vector<TensorType> results;
  // The operand whose memory the results share, if any. Needed only in a program that writes.
  std::string aliased{};

  bool operator==(const NodeFacts&) const = default;
};

// Serves one call of a program: runs the operators that the compiler does not know, on tensors that it keeps by name.
// It has the call's complex inputs and numbers from the start.
class Host {
 public:
  virtual ~Host() = default;

  virtual const NodeFacts& factsOf(size_t node) const = 0;
  virtual void put(const std::string& name, const Tensor& value) = 0;
  virtual void run(const Node& node) = 0;
  virtual Tensor get(const std::string& name) = 0;
};

// The node's operands without the numbers, as its Call has them.
std::vector<std::string> tensorOperands(const Node& node, const std::vector<Input>& inputs);

}  // namespace tensift::compiler
