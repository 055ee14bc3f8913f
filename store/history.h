#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "outcome/generator_tally.h"
#include "support/json.h"

// What is kept of a campaign. The names of the members are stored, and may never change.
namespace tensift {

// The state at one moment. Maps are by target.
struct Sample {
  double seconds = 0;
  int64_t bugs = 0;
  std::map<std::string, uint64_t> executions{};
  std::map<std::string, uint64_t> coverage{};
  // In bytes: all processes together, and the work folder with the scratch folders.
  uint64_t memory = 0;
  uint64_t disk = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Sample, seconds, bugs, executions, coverage, memory, disk)

// Programs by operator, dtype and result: "passes", "wrong", "refused" or "fell_back".
using Conformance = std::map<std::string, std::map<std::string, std::map<std::string, uint64_t>>>;

struct TargetTally {
  // By verdict.
  std::map<std::string, uint64_t> programs{};
  // By activity, summed over the jobs.
  std::map<std::string, double> seconds{};
  uint64_t screened = 0;
  uint64_t unrepeatable = 0;
  std::map<std::string, GeneratorTally> generators{};
  // For a backend that is not PyTorch's own.
  Conformance conformance{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TargetTally, programs, seconds, screened, unrepeatable, generators,
                                                conformance)

struct CampaignRecord {
  std::string id{};
  // That of the store in which it ran.
  std::string origin{};
  // In seconds since 1970.
  double started = 0;
  uint64_t seed = 0;
  std::string options{};
  // Never empty.
  std::vector<Sample> samples{Sample{}};
  std::map<std::string, TargetTally> targets{};
  std::set<std::string> operators{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CampaignRecord, id, origin, started, seed, options, samples, targets,
                                                operators)

}  // namespace tensift
