#pragma once

#include <nlohmann/json_fwd.hpp>

#include "graph/ir/dtype.h"

namespace tensift {

// What a target does not promise. The judge overlooks it, for graphs and scripts alike.
struct Unpromised {
  // An error where eager raises one.
  bool errors = false;
  bool strides = false;
  bool aliasing = false;
  // Writes to any input.
  bool writes = false;
  // Writes to a module's own tensors, of which the target keeps a copy.
  bool writesToModule = false;
  // What a function does to Python objects, and which objects hold its result.
  bool pythonEffects = false;
  // The digits of a small result, since the target's functions bound their absolute error alone.
  bool smallNumbers = false;
  // The digits of any float beyond those of this type, in which it computes.
  std::optional<DType> precision{};
};

// With what a backend declares; see python/tensift/worker/vendor.py.
Unpromised withContract(Unpromised unpromised, const nlohmann::json& contract);

// By dtype, the relative errors of a backend in a few everyday operators. Gives the narrower type that explains them
// all.
std::optional<DType> precisionShownBy(const nlohmann::json& errors);

}  // namespace tensift
