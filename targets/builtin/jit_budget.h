#pragma once

#include <vector>

#include "compiler/compiler.h"

namespace tensift {

// Chooses the few programs of a campaign that are also run as native code, which costs as much as dozens of others.
// It counts programs and not time, so that a campaign repeats.
class JitBudget {
 public:
  // The last back end that this program is to run on.
  compiler::Backend choose(const compiler::LoopProgram& program);

 private:
  std::vector<bool> emitted_ = std::vector<bool>(1 << 16);
  int64_t credit_ = 0;
  int64_t chosen_ = 0;
};

}  // namespace tensift
