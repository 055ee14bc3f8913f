#pragma once

#include "compiler/ir/loops.h"

namespace tensift::compiler {

// Both ends included, and infinite where nothing is known or the index may wrap around.
struct Bounds {
  double low;
  double high;

  bool isFinite() const { return std::isfinite(low) && std::isfinite(high); }
};

// Over all the points of the loop, in every call that the guards admit.
Bounds boundsOf(Expr index, const Loop& loop);

}  // namespace tensift::compiler
