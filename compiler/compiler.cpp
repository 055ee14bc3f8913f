#include "compiler/compiler.h"

#include "compiler/backends/backends.h"
#include "compiler/ir/print.h"
#include "compiler/ir/verify.h"
#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

template <typename Ir>
struct Pass {
  std::string_view name;
  void (*run)(Ir&, Context&);
  bool onlyOptimizes = true;
};

constexpr auto kTensorPasses = std::to_array<Pass<PrimitiveGraph>>({
    {"fold", fold},
    {"simplify", simplify},
    {"cse", eliminateCommonSubexpressions},
    {"combine", combine},
    {"dce", eliminateDeadCode},
});

constexpr auto kLoopPasses = std::to_array<Pass<LoopProgram>>({
    {"fuse", fuse},
    {"flatten", flatten, false},
    {"simplify-indices", simplifyIndices},
    {"reorder-loops", reorderLoops},
    {"merge-loops", mergeLoops},
    {"fuse-siblings", fuseSiblings},
    {"reuse-buffers", reuseBuffers},
});

template <typename Ir>
bool runPass(const Pass<Ir>& pass, Ir& ir, Context& context) {
  context.enter(pass.name);
  if (pass.onlyOptimizes && !context.hasFuel()) return false;
  pass.run(ir, context);
  return true;
}

}  // namespace

Compilation::Compilation(const Graph& graph, const std::vector<Input>& inputs, const Host& host,
                         const Settings& settings)
    : graph_(graph), settings_(settings), context_(settings), guards_(graph, inputs, host) {
  context_.enter("decompose");
  PrimitiveGraph primitives = decompose(graph, inputs, guards_, opaque_, context_);
  finish("decompose", primitives, false);
  context_.enter("functionalize");
  functionalize(primitives, context_);
  finish("functionalize", primitives, true);
  if (graph.backward) {
    context_.enter("differentiate");
    const std::string missing = differentiate(primitives, graph, inputs, settings.givesLeeway, context_);
    hasGradients_ = missing.empty();
    if (!hasGradients_ && opaque_.empty()) opaque_.push_back(missing);
    finish("differentiate", primitives, true);
  }
  for (const auto& pass : kTensorPasses) {
    if (runPass(pass, primitives, context_)) finish(pass.name, primitives, true);
  }

  context_.enter("lower");
  program_ = lower(primitives, graph, context_);
  finish("lower", program_, false);
  bool isFlat = false;
  for (const auto& pass : kLoopPasses) {
    isFlat |= pass.run == flatten;
    if (runPass(pass, program_, context_)) finish(pass.name, program_, isFlat);
  }

  if (!settings.onDump || guards_.onSizes().empty()) return;
  std::string guards;
  for (const auto& [condition, expected] : guards_.onSizes())
    guards += (expected ? "" : "not ") + print(condition) + "\n";
  settings.onDump("guards", guards);
}

Compilation::~Compilation() = default;

template <typename Ir>
void Compilation::finish(std::string_view pass, const Ir& ir, bool isPastMilestone) const {
  if (settings_.onDump) settings_.onDump(pass, print(ir, graph_));
  verify(ir, isPastMilestone);
}

bool Compilation::covers(const std::vector<Input>& inputs, const Host& host) {
  pool_.enter();
  context_.enter("guards");
  return !settings_.skips("guards") && guards_.hold(inputs, host, settings_.faults);
}

const NativeCode& Compilation::nativeCode(Backend backend) {
  if (llvmIr_.empty()) {
    context_.enter("jit");
    llvmIr_ = emitLlvm(program_, context_);
    if (settings_.onDump) settings_.onDump("jit", llvmIr_);
  }
  const bool optimizes = backend == Backend::OptimizedNative;
  context_.enter(optimizes ? "llvm" : "jit");
  std::unique_ptr<NativeCode>& code = native_[optimizes ? 1 : 0];
  if (!code) code = std::make_unique<NativeCode>(llvmIr_, program_, optimizes);
  return *code;
}

std::vector<Tensor> Compilation::run(const std::vector<Input>& inputs, Host& host, Backend backend) {
  pool_.enter();
  NestRunner runNest = interpret;
  if (backend == Backend::Interpreter) {
    context_.enter("interpret");
  } else {
    runNest = std::cref(nativeCode(backend));
  }
  return execute(program_, {graph_, inputs, guards_.symbolValues(inputs), host}, runNest, settings_.faults);
}

}  // namespace tensift::compiler
