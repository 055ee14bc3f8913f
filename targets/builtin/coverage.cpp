#include "targets/builtin/coverage.h"

#include <dlfcn.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include "support/files.h"

// The linker brackets the counters of all instrumented code, and a table with an address and flags for each.
extern uint8_t kFirstCounter asm("__start___sancov_cntrs");
extern uint8_t kCountersEnd asm("__stop___sancov_cntrs");
extern const std::array<uintptr_t, 2> kAddresses[] asm("__start___sancov_pcs");  // NOLINT(*-avoid-c-arrays)

namespace tensift {
namespace {

// Of the innermost function that has a name and is no helper from a header. Empty if there is none.
std::pair<std::string, int> placeOf(uintptr_t address) {
  static llvm::symbolize::LLVMSymbolizer symbolizer([] {
    llvm::symbolize::LLVMSymbolizer::Options options;
    options.PrintFunctions = llvm::DINameKind::ShortName;
    options.UseSymbolTable = false;
    return options;
  }());
  static const std::string kProgram = ownExecutable();
  Dl_info loaded{};
  dladdr(&kFirstCounter, &loaded);
  auto frames = symbolizer.symbolizeInlinedCode(kProgram, {address - reinterpret_cast<uintptr_t>(loaded.dli_fbase)});
  if (!frames) {
    llvm::consumeError(frames.takeError());
    return {};
  }
  for (uint32_t i = 0; i < frames->getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& frame = frames->getFrame(i);
    const size_t start = frame.FileName.rfind("compiler/");
    if (start != std::string::npos && frame.FileName.ends_with(".cpp") && frame.Line > 0 &&
        !frame.FunctionName.starts_with("operator"))
      return {frame.FileName.substr(start) + ":" + frame.FunctionName.substr(0, frame.FunctionName.find('<')),
              frame.Line};
  }
  return {};
}

}  // namespace

std::span<uint8_t> edgeCounters() { return {&kFirstCounter, &kCountersEnd}; }

Reached linesOfCountedEdges() {
  static std::map<size_t, std::pair<std::string, int>> places;
  const std::span<uint8_t> counters = edgeCounters();
  Reached reached;
  for (size_t edge = 0; edge < counters.size(); ++edge) {
    if (counters[edge] == 0) continue;
    if (!places.contains(edge)) places[edge] = placeOf(kAddresses[edge][0]);
    if (const auto& [function, line] = places[edge]; line > 0) reached[function].push_back(line);
  }
  return reached;
}

}  // namespace tensift
