#pragma once

#include <optional>
#include <vector>

#include "compiler/size.h"

namespace tensift::compiler {

// Elements addressed by indices. An argument's buffer is the caller's own storage seen through the caller's strides,
// so arguments may overlap; all others are dense, and written by one loop.
struct Buffer {
  DType dtype;
  std::vector<Expr> shape;
  std::optional<size_t> argument;
};

// For every point of `ranges`, in row-major order, computes `body` into `buffer`. With `combine`, the points that
// differ only in the last `reducedDepth` variables are combined, and if `running`, every partial result is stored.
struct Loop {
  size_t buffer;
  std::vector<Expr> ranges;
  Expr body;
  std::optional<Op> combine{};
  size_t reducedDepth = 0;
  bool running = false;
};

// Symbol k stands for dimension `dim` of the argument at `argument`.
struct SymbolSource {
  size_t argument;
  int64_t dim;
};

struct LoopProgram {
  std::vector<Buffer> buffers;
  std::vector<Loop> loops;
  std::vector<size_t> outputs;
};

}  // namespace tensift::compiler
