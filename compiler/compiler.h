#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "compiler/errors.h"
#include "compiler/faults.h"
#include "compiler/loop_ir.h"
#include "graph/graph.h"

namespace tensift::compiler {

// Whether it compiles the operator, at least in its common forms.
bool hasRuleFor(std::string_view op);

// The passes that a program can do without.
inline constexpr auto kOptionalPasses = std::to_array<std::string_view>({"fuse"});

// A graph as a callable. It compiles on the first call, and again for a call that the compiled code does not cover.
class CompiledFunction {
 public:
  // `onPass` hears the name of each pass as it starts.
  CompiledFunction(const Graph& graph, FaultSet faults, std::function<void(std::string_view)> onPass,
                   std::string skippedPass = "");

  // The inputs must be ones that eager accepts. Throws Unsupported or InternalError.
  std::vector<Tensor> operator()(const std::vector<Input>& inputs);

  int compilations() const { return compilations_; }
  const LoopProgram& program() const { return program_; }

 private:
  void compile(const std::vector<Input>& inputs);
  bool covers(const std::vector<Input>& inputs) const;
  Shape symbolValues(const std::vector<Input>& inputs) const;

  const Graph& graph_;
  FaultSet faults_;
  std::function<void(std::string_view)> onPass_;
  std::string skippedPass_;
  int compilations_ = 0;
  // What the program was compiled for, with -1 for each symbolic size.
  std::vector<TensorType> signature_;
  std::vector<SymbolSource> symbols_;
  std::vector<Guard> guards_;
  LoopProgram program_;
};

}  // namespace tensift::compiler
