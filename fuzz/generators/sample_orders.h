#pragma once

#include "fuzz/generate/generator_filter.h"

namespace tensift {

// A request to a worker for one program.
struct SampleOrders {
  uint64_t seed = 0;
  // Zero leaves it to the generator.
  size_t operators = 0;
  std::string generator = "random";
  GeneratorFilter filter{};
  // To pick from, for a generator that needs patterns.
  std::vector<Json> patterns{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SampleOrders, seed, operators, generator, filter, patterns)

}  // namespace tensift
