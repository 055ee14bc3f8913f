#pragma once

#include "corpus/bug.h"
#include "graph/python.h"

namespace tensift {

// A standalone script that exits non-zero while the bug is there, and 0 once it is fixed.
PythonProgram reproScript(const Bug& bug);

// For a bug of eager that plain PyTorch may survive, so that its repro calls tensift. Empty for any other.
std::string programToFile(const Bug& bug);

// `ownWords` take the place of the request for them.
std::string markdownReport(const Bug& bug, const std::string& ownWords = "");

// A report, taken apart into what the user has written in the place meant for it, and the rest as it was written.
struct SplitReport {
  std::string ownWords;
  std::string rest;
};
SplitReport splitReport(const std::string& report);

}  // namespace tensift
