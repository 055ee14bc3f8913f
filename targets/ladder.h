#pragma once

#include <map>
#include <vector>

#include "outcome/intervention.h"

namespace tensift {

// The interventions that a target has. triage/bisect.h searches them.
struct Ladder {
  struct Stage {
    // Without a name it only saves time in a reduction.
    std::string name;
    // The compiler does this stage, those before it, and no more.
    Intervention ending;
    // The families of its steps, each of which can be skipped, from narrow to coarse.
    std::vector<std::string> steps{};
    // What the stage makes is not run, so it cannot show a wrong result.
    bool showsErrorsOnly = false;
    // A step of it may be to blame for a result that is wrong only once code is generated.
    bool actsLate = false;
    std::string workaround{};
  };
  // How the paths of a stage's source files start, in groups of which the first is the likeliest to hold its bugs.
  using Sources = std::vector<std::vector<std::string>>;
  struct Remedy {
    Intervention change;
    // What is at fault if it cures a bug that only the whole compiler shows.
    std::string stage{};
  };

  // The earliest first.
  std::vector<Stage> stages{};
  // At fault where only the whole compiler shows a bug. Without it, that is the stage which the outcome names.
  std::string lastStage{};
  // For the stages that act late and those after them, from narrow to coarse.
  std::vector<Remedy> remedies{};
  // All are tried, for the report, and the first that cures is a workaround. Without any, the report has the stages.
  std::vector<Intervention> ablation{};
  // A workaround for any bug.
  std::string lastResort{};
  // By stage. With no name, for any other.
  std::map<std::string, Sources> sources{};
};

}  // namespace tensift
