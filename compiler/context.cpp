#include "compiler/context.h"

#include <algorithm>
#include <array>

namespace tensift::compiler {

std::span<const std::string_view> optionalPasses() {
  static constexpr auto kPasses = std::to_array<std::string_view>(
      {"decompose", "functionalize", "differentiate", "fold", "simplify", "cse", "combine", "dce", "fuse",
       "simplify-indices", "reorder-loops", "merge-loops", "fuse-siblings", "reuse-buffers", "guards", "jit", "llvm"});
  return kPasses;
}

bool Settings::skips(std::string_view pass) const { return std::ranges::count(without, pass) > 0; }

void Context::enter(std::string_view pass) {
  pass_ = pass;
  isSkipping_ = settings_.skips(pass);
  if (settings_.onPass) settings_.onPass(pass);
}

}  // namespace tensift::compiler
