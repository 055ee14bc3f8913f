#pragma once

#include <map>
#include <string>

#include "graph/graph.h"

namespace tensift {

// A script with the data files that it reads from its own folder.
struct PythonProgram {
  std::string source;
  std::map<std::string, std::string> dataFiles;
};

struct CompileSettings {
  std::string backend = "inductor";
  std::string device = "cpu";
};

// A module that defines `program`, `compiled` and, for each call, the function named by inputFunctionName. The torch
// worker runs this text and a repro starts with it, so what ran is what gets reported. `program` returns a tuple only
// when the graph has several outputs.
PythonProgram emitPython(const Graph& graph, const CompileSettings& settings);

std::string inputFunctionName(size_t call);

std::string pythonString(std::string_view text);

}  // namespace tensift
