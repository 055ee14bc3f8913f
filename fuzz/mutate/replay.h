#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "fuzz/generate/builder.h"

namespace tensift {

// Copies one program into a builder, and knows which value there stands for each of the program's.
class Replay {
 public:
  Replay(ProgramBuilder& builder, const Graph& source) : builder(builder), source_(source) {
    standsFor_.reserve(source.inputs.size() + source.nodes.size());
  }

  // Inputs are copied when they are first needed. What a skipped node computed becomes any value at hand.
  std::string resolve(const std::string& name);
  // With the builder's names for its operands and functions.
  Node resolved(Node node);
  // The node's operands in the source, without the numbers.
  std::vector<std::string> tensorsOf(const Node& node) const;

  void redirect(const std::string& name, const std::string& to) { standsFor_[name] = to; }
  // Makes `results` stand for those of `node`. Without any, the node is bypassed.
  void settle(const Node& node, const ProgramBuilder::Results& results);
  void copy(const Node& node) { settle(node, builder.adopt(resolved(node))); }

  ProgramBuilder& builder;
  // Results to return besides those that nothing uses.
  std::vector<std::string> outputs;

 private:
  std::string resolveFunction(const std::string& name);

  const Graph& source_;
  boost::unordered_flat_map<std::string, std::string> standsFor_;
};

}  // namespace tensift
