#pragma once

#include <array>
#include <memory>

#include "compiler/backends/execute.h"
#include "compiler/errors.h"
#include "compiler/guards.h"

namespace tensift::compiler {

// Whether it compiles the operator, at least in its common forms.
bool hasRuleFor(std::string_view op);

class NativeCode;

// Native code is made when it is first asked for. OptimizedNative has been through LLVM's own passes too.
enum class Backend { Interpreter, Native, OptimizedNative };

// A graph, compiled for the calls that its guards admit. It throws Unsupported or InternalError.
class Compilation {
 public:
  // The inputs must be ones that eager accepts. The graph and the settings have to outlive it.
  Compilation(const Graph& graph, const std::vector<Input>& inputs, const Host& host, const Settings& settings);
  ~Compilation();

  bool covers(const std::vector<Input>& inputs, const Host& host);
  // Gives the outputs and then, if the program writes, its tensor inputs afterwards. Any gradients follow.
  std::vector<Tensor> run(const std::vector<Input>& inputs, Host& host, Backend backend);

  const LoopProgram& program() const { return program_; }
  const std::vector<Rewrite>& history() const { return context_.history(); }
  bool hasGradients() const { return hasGradients_; }
  // What is left to eager, and why.
  const std::vector<std::string>& opaque() const { return opaque_; }

 private:
  template <typename Ir>
  void finish(std::string_view pass, const Ir& ir, bool isPastMilestone) const;
  const NativeCode& nativeCode(Backend backend);

  const Graph& graph_;
  const Settings& settings_;
  ExprPool pool_;
  Context context_;
  Guards guards_;
  std::vector<std::string> opaque_;
  bool hasGradients_ = false;
  LoopProgram program_;
  std::string llvmIr_;
  std::array<std::unique_ptr<NativeCode>, 2> native_;
};

}  // namespace tensift::compiler
