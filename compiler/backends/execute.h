#pragma once

#include <functional>

#include "compiler/faults.h"
#include "compiler/host.h"
#include "compiler/ir/loops.h"

namespace tensift::compiler {

// One call's buffers, by their numbers. An element takes one cell, whatever its dtype.
struct Memory {
  std::vector<Cell*> data;
  std::vector<int64_t> sizes;
  std::span<const int64_t> symbols;
};

using NestRunner = std::function<void(const Loop& nest, const Memory& memory)>;

struct Invocation {
  const Graph& graph;
  const std::vector<Input>& inputs;
  Shape symbols;
  Host& host;
};

// What both back ends share: memory, sorting, and the calls to the host.
std::vector<Tensor> execute(const LoopProgram& program, const Invocation& call, const NestRunner& runNest,
                            const FaultSet& faults);

}  // namespace tensift::compiler
