#pragma once

#include <memory>
#include <string>

#include "compiler/backends/execute.h"
#include "compiler/context.h"

namespace tensift::compiler {

// Checks every access against its buffer.
void interpret(const Loop& nest, const Memory& memory);

// LLVM's text form, with a function `loopN(buffers, symbols)` for the nest at position N.
std::string emitLlvm(const LoopProgram& program, Context& context);

// Emitted code calls these for the operations that it has no instruction for. They are `evaluate` and `convert`.
inline constexpr const char* kEvaluateSymbol = "tensift_evaluate";
inline constexpr const char* kConvertSymbol = "tensift_convert";

class NativeCode {
 public:
  NativeCode(const std::string& llvmIr, const LoopProgram& program, bool optimizes);
  ~NativeCode();

  void operator()(const Loop& nest, const Memory& memory) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tensift::compiler
