#include "fuzz/depths.h"

#include <algorithm>

#include "outcome/probe.h"

namespace tensift {
namespace {

struct Depth {
  std::string_view name;
  // Of a program in a batch, roughly. bench/throughput.cpp measures it.
  double cost;
  // Whatever it yields. Only full depth shows a wrong kernel.
  double leastShare;
};

constexpr auto kDepths = std::to_array<Depth>({{"", 1, 0.7}, {kCodegenDepth, 0.7, 0.02}, {kPassesDepth, 0.4, 0.03}});
constexpr double kMemory = 200;

}  // namespace

std::string Depths::choose(Random& random) const {
  double draw = random.unit();
  for (const Depth& depth : kDepths) {
    draw -= depth.leastShare;
    if (draw < 0) return std::string(depth.name);
  }
  size_t best = 0;
  for (size_t i = 1; i < kDepths.size(); ++i) {
    if (yields_[i] / kDepths[i].cost > yields_[best] / kDepths[best].cost) best = i;
  }
  return std::string(kDepths[best].name);
}

void Depths::note(const std::string& depth, double yield) {
  double& average = yields_.at(std::ranges::find(kDepths, depth, &Depth::name) - kDepths.begin());
  average += (yield - average) / kMemory;
}

}  // namespace tensift
