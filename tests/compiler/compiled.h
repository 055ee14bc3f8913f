#pragma once

#include "compiler/compiler.h"
#include "tests/helpers.h"

namespace tensift {

// For programs that the compiler has to manage by itself.
struct NoHost : compiler::Host {
  const compiler::NodeFacts& factsOf(size_t /*node*/) const override { throw std::logic_error("it needs a host"); }
  void put(const std::string& /*name*/, const Tensor& /*value*/) override { ADD_FAILURE(); }
  void run(const Node& /*node*/) override { ADD_FAILURE(); }
  Tensor get(const std::string& /*name*/) override { throw std::logic_error("it needs a host"); }
};

struct Compiled {
  explicit Compiled(const std::string& body, compiler::Settings chosen = {})
      : graph(graphOf(body)), settings(std::move(chosen)), code(graph, graph.inputs, host, settings) {}

  std::vector<double> firstOutput(compiler::Backend backend = compiler::Backend::Interpreter) {
    return numbersOf(code.run(graph.inputs, host, backend).front());
  }

  Graph graph;
  compiler::Settings settings;
  NoHost host;
  compiler::Compilation code;
};

}  // namespace tensift
