#pragma once

#include "graph/script.h"
#include "targets/supervised_target.h"

// From a user's file to a verdict and to graphs. The work itself happens in a worker.
namespace tensift {

// A script as it was found in a file, and what else the text says.
struct Reading {
  Script script;
  std::vector<std::string> notes;
  // The reporter's PyTorch release and error, where the text has them.
  std::string version;
  std::optional<Failure> error;
};

// "-" is standard input. Throws InputError if the file holds no program.
Reading readScript(SupervisedTarget& target, const std::string& path, const std::vector<std::string>& arguments);

// What a script's calls of compiled functions gave.
struct Capture {
  // The gravest.
  Outcome outcome;
  std::vector<std::string> notes{};
  bool drawsRandomNumbers = false;
  // The rest is about the call that shows a bug.
  std::vector<std::string> operators{};
  // Where the script makes it: line, last line, column and last column.
  std::vector<int> position{};
  // The backend is empty if it is the script's own function.
  CompileSettings settings{};
  std::vector<Graph> graphs{};
};

enum class GraphsWanted { None, WithoutWeights, WithWeights };

Capture runScript(SupervisedTarget& target, const Script& script, const Probe& probe = {},
                  GraphsWanted wanted = GraphsWanted::None);

struct FreshRun {
  // Nothing if it had to be stopped.
  std::optional<int> status;
  std::string output;
};

// Runs a program as a person would, in a new interpreter. `place` says where, and its source is ignored.
FreshRun runFresh(SupervisedTarget& target, const PythonProgram& program, const Script& place, bool compiles = true);

}  // namespace tensift
