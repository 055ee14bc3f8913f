#pragma once

#include "emit/python.h"
#include "store/case.h"

namespace tensift {

// A standalone script that exits non-zero while the bug is there, and 0 once it is fixed.
PythonProgram reproScript(const Finding& bug);

// For a reader who has only the repro.
std::string messageOf(const Outcome& outcome);

// For a bug of eager that plain PyTorch may survive, so that its repro calls tensift. Empty for any other.
std::string programToFile(const Finding& bug);

}  // namespace tensift
