#pragma once

#include "corpus/bug.h"
#include "corpus/workdir.h"
#include "graph/python.h"

namespace tensift {

// A standalone script that exits non-zero while the bug is there, and 0 once it is fixed.
PythonProgram reproScript(const Bug& bug);

std::string markdownReport(const Bug& bug);

// The graph, the repro with its data and the report, by name. They can always be made again from the stored bug.
std::map<std::string, std::string> filesOf(const Bug& bug);
BugFiles writeBugFiles(const Workdir& workdir, const Bug& bug);

}  // namespace tensift
