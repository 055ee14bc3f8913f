#pragma once

#include "graph/ir/outline.h"
#include "graph/ir/script.h"
#include "targets/supervised_target.h"

namespace tensift {

// One run of a script to its end, for `fuzz --from`.
struct Survey {
  // Of the script as it is.
  Outcome outcome;
  Model model{};
  // The operators that it calls and no graph can hold, with their places.
  std::vector<std::pair<std::string, SourcePlace>> opaqueCalls{};
  // What else of the script the model lacks, and why.
  std::vector<std::string> leftOut{};
};

Survey surveyScript(SupervisedTarget& target, const Script& script);

// The Python package writes what a suite or a call has compiled to such a file: an outline on each line.
inline constexpr std::string_view kSurveySuffix = ".tensift-survey";
Survey readSurvey(const fs::path& file);

}  // namespace tensift
