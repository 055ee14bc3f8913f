#pragma once

#include "fuzz/generate/builder.h"
#include "fuzz/generators/sample_orders.h"
#include "fuzz/generators/target_limits.h"

namespace tensift {

// What a generator makes a program from.
struct Generation {
  Random& random;
  const TrialHook& onTrial;
  const GeneratorFilter& filter = kNoFilter;
  // How many the user has asked for, if any.
  std::optional<size_t> operators{};
  // One more for each program, for a generator that goes through a list.
  uint64_t position = 0;
  // For one that needs parents: a program that has reached something new, and another. The second may be null.
  const Graph* parent = nullptr;
  const Graph* donor = nullptr;
  // For one that needs patterns: one of what its Python function has recorded.
  const Json* pattern = nullptr;
  TargetLimits target{};
};

// Each gives nothing, or throws EagerError, if this try has failed.
#define GENERATOR(name, ...) std::optional<Graph> name##Program(const Generation& generation);
#include "fuzz/generators/generators.def"
#undef GENERATOR

// One try of the generator with that number, in some situations. Nothing if it fails, or makes what the filter rules
// out.
std::optional<Graph> tryGenerator(size_t generator, const Generation& generation);

// As many tries as it takes. Throws InputError if the filter leaves no program.
Graph generateSample(const SampleOrders& orders, const TrialHook& onTrial);

}  // namespace tensift
