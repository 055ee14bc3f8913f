#pragma once

#include "store/bug.h"
#include "support/files.h"

// What a CI system reads or runs.
namespace tensift {

struct JunitCase {
  enum class Result { Passed, Skipped, Failed };

  const Bug& bug;
  Result result;
  // A word or two, such as "new".
  std::string_view reason;
};

// With one more case that passes, so that a night without bugs is no empty suite.
std::string junitReport(std::string_view suite, const std::vector<JunitCase>& cases, double seconds);

// One file with a device-generic test for each bug, which has to fit.
bool fitsPyTorchSuite(const Bug& bug);
fs::path writePyTorchSuite(const std::vector<Bug>& bugs, const fs::path& folder);

// A test for each bug that runs its repro, which is copied beside it. Gives the file with the tests.
fs::path writePytest(const std::vector<Bug>& bugs, const fs::path& folder);

}  // namespace tensift
