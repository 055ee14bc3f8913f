#include "fuzz/schedule/stage_scheduler.h"

#include <algorithm>

#include "outcome/run_overrides.h"

namespace tensift {
namespace {

struct Stage {
  std::string_view name;
  // Of a program in a batch, roughly. bench/throughput.cpp measures it.
  double cost;
  // Whatever it yields. Only the whole compiler shows a wrong kernel.
  double leastShare;
};

constexpr auto kStages = std::to_array<Stage>({{"", 1, 0.7}, {kCodegenStage, 0.7, 0.02}, {kPassesStage, 0.4, 0.03}});
constexpr double kMemory = 200;

}  // namespace

std::string StageScheduler::choose(Random& random) const {
  double draw = random.unit();
  for (const Stage& stage : kStages) {
    draw -= stage.leastShare;
    if (draw < 0) return std::string(stage.name);
  }
  size_t best = 0;
  for (size_t i = 1; i < kStages.size(); ++i) {
    if (yields_[i] / kStages[i].cost > yields_[best] / kStages[best].cost) best = i;
  }
  return std::string(kStages[best].name);
}

void StageScheduler::note(const std::string& stopAfter, double yield) {
  double& average = yields_.at(std::ranges::find(kStages, stopAfter, &Stage::name) - kStages.begin());
  average += (yield - average) / kMemory;
}

}  // namespace tensift
