#include <fmt/format.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <array>

#include "compiler/backends/backends.h"
#include "compiler/errors.h"

// Through LLVM's C interface, whose headers compile in no time.
namespace tensift::compiler {
namespace {

template <auto dispose, typename T>
auto owning(T* handle) {
  return std::unique_ptr<T, decltype([](T* owned) { dispose(owned); })>(handle);
}

void checkMessage(bool hasFailed, char* message) {
  const auto owner = owning<LLVMDisposeMessage>(message);
  if (hasFailed)
    throw InternalError(fmt::format("LLVM accepts the code: {}", message).c_str(), std::source_location::current());
}

void check(LLVMErrorRef error) {
  if (error == nullptr) return;
  const auto message = owning<LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error));
  checkMessage(true, LLVMCreateMessage(message.get()));
}

LLVMTargetMachineRef makeHostMachine(LLVMCodeGenOptLevel level) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  const auto triple = owning<LLVMDisposeMessage>(LLVMGetDefaultTargetTriple());
  const auto cpu = owning<LLVMDisposeMessage>(LLVMGetHostCPUName());
  const auto features = owning<LLVMDisposeMessage>(LLVMGetHostCPUFeatures());
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  const bool hasFailed = LLVMGetTargetFromTriple(triple.get(), &target, &message) != 0;
  checkMessage(hasFailed, message);
  return LLVMCreateTargetMachine(target, triple.get(), cpu.get(), features.get(), level, LLVMRelocPIC,
                                 LLVMCodeModelSmall);
}

// One for each level of optimization lasts as long as the process, and each program's code is removed from it.
struct Jit {
  explicit Jit(LLVMCodeGenOptLevel level) : machine(makeHostMachine(level)) {
    check(LLVMOrcCreateLLJIT(&orc, nullptr));
    const auto helper = [&](const char* name, auto* function) {
      return LLVMOrcCSymbolMapPair{LLVMOrcLLJITMangleAndIntern(orc, name),
                                   {reinterpret_cast<uintptr_t>(function), {LLVMJITSymbolGenericFlagsExported, 0}}};
    };
    std::array helpers{
        helper(kEvaluateSymbol, static_cast<void (*)(Op, DType, const Cell*, const Cell*, Cell*, int64_t)>(evaluate)),
        helper(kConvertSymbol, static_cast<void (*)(DType, DType, const Cell*, Cell*, int64_t)>(convert))};
    check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(orc),
                                LLVMOrcAbsoluteSymbols(helpers.data(), helpers.size())));
  }

  LLVMTargetMachineRef machine;
  LLVMOrcLLJITRef orc = nullptr;
  uint64_t programs = 0;
};

Jit& jitFor(bool optimizes) {
  static std::array<std::optional<Jit>, 2> jits;
  std::optional<Jit>& jit = jits[optimizes ? 1 : 0];
  return jit ? *jit : jit.emplace(optimizes ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone);
}

auto parse(const std::string& text, LLVMContextRef context) {
  LLVMModuleRef parsed = nullptr;
  char* message = nullptr;
  const auto source =
      owning<LLVMDisposeMemoryBuffer>(LLVMCreateMemoryBufferWithMemoryRange(text.c_str(), text.size(), "loops", 1));
  bool hasFailed = LLVMParseIRInContext2(context, source.get(), &parsed, &message) != 0;
  auto module = owning<LLVMDisposeModule>(parsed);
  hasFailed = hasFailed || LLVMVerifyModule(parsed, LLVMReturnStatusAction, &message) != 0;
  checkMessage(hasFailed, message);
  return module;
}

LLVMMemoryBufferRef objectCodeOf(LLVMModuleRef module, const Jit& jit, bool optimizes) {
  LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(jit.orc));
  LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit.orc));
  if (optimizes) {
    const auto options = owning<LLVMDisposePassBuilderOptions>(LLVMCreatePassBuilderOptions());
    check(LLVMRunPasses(module, "default<O2>", jit.machine, options.get()));
  }
  LLVMMemoryBufferRef object = nullptr;
  char* message = nullptr;
  const bool hasFailed =
      LLVMTargetMachineEmitToMemoryBuffer(jit.machine, module, LLVMObjectFile, &message, &object) != 0;
  checkMessage(hasFailed, message);
  return object;
}

}  // namespace

struct NativeCode::State {
  using Function = void (*)(Cell* const* buffers, const int64_t* symbols);

  ~State() {
    LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(orc)));
  }

  LLVMOrcLLJITRef orc;
  LLVMOrcResourceTrackerRef tracker;
  const Loop* firstLoop;
  // By the positions of loops.
  std::vector<Function> functions{};
};

NativeCode::NativeCode(const std::string& llvmIr, const LoopProgram& program, bool optimizes) {
  Jit& jit = jitFor(optimizes);
  state_ = std::make_unique<State>(jit.orc, LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit.orc)),
                                   program.loops.data());
  const auto context = owning<LLVMContextDispose>(LLVMContextCreate());
  const auto module = parse(llvmIr, context.get());
  // Several programs may be loaded at once.
  std::vector<std::string> names(program.loops.size());
  for (size_t position = 0; position < names.size(); ++position) {
    LLVMValueRef function = LLVMGetNamedFunction(module.get(), fmt::format("loop{}", position).c_str());
    if (function == nullptr) continue;
    names[position] = fmt::format("program{}.loop{}", jit.programs, position);
    LLVMSetValueName2(function, names[position].data(), names[position].size());
  }
  ++jit.programs;
  check(LLVMOrcLLJITAddObjectFileWithRT(jit.orc, state_->tracker, objectCodeOf(module.get(), jit, optimizes)));
  for (const std::string& name : names) {
    LLVMOrcExecutorAddress address = 0;
    if (!name.empty()) check(LLVMOrcLLJITLookup(jit.orc, &address, name.c_str()));
    state_->functions.push_back(std::bit_cast<State::Function>(address));
  }
}

NativeCode::~NativeCode() = default;

void NativeCode::operator()(const Loop& nest, const Memory& memory) const {
  state_->functions[&nest - state_->firstLoop](memory.data.data(), memory.symbols.data());
}

}  // namespace tensift::compiler
