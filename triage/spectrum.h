#pragma once

#include "store/case.h"
#include "targets/ladder.h"

namespace tensift {

// The lines of the compiler that a bug's program has run, and those of programs that are nearly the same.
struct Spectrum {
  Reached failing{};
  // Of the same program, without the step or the option that the bug needs. Empty if there is none.
  Reached cured{};
  std::vector<Reached> passing{};
  std::vector<Reached> alsoFailing{};
  // By function, the program's names that stand in its failing lines.
  std::map<std::string, std::vector<std::string>> mentions{};
};

// Of the operators that its bug needs, and of a script's methods, keywords and library names.
std::vector<std::string> namesIn(const Finding& finding);

bool reaches(const Reached& run, const std::string& function, int line);

// At most five functions. `sources` are those of the stage at fault.
std::vector<SuspectedPlace> rankSuspects(const Finding& finding, const Spectrum& spectrum,
                                         const Ladder::Sources& sources);

}  // namespace tensift
