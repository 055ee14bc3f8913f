#pragma once

#include "fuzz/generate/generator_filter.h"
#include "fuzz/generators/target_limits.h"

// Programs that differ from one program in one respect. They are made in a worker of builtin.
namespace tensift {

struct Neighbour {
  std::string text;
  // "dtypes", and then "f16".
  std::string respect;
  std::string change;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Neighbour, text, respect, change)

struct NeighbourOrders {
  std::string parent;
  uint64_t seed = 0;
  size_t tries = 0;
  TargetLimits target{};
  GeneratorFilter filter{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NeighbourOrders, parent, seed, tries, target, filter)

// Eager accepts them if it accepts the parent, and else rejects them too. Some may be equal.
std::vector<Neighbour> neighboursOf(const NeighbourOrders& orders, const std::function<void(const Graph&)>& onTrial);

}  // namespace tensift
