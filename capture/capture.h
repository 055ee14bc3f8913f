#pragma once

#include "graph/ir/script.h"
#include "graph/ir/source_map.h"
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
  // As it was written, if it asks for a GPU that is not there.
  std::optional<Script> forGpu{};
};

// "-" is standard input. Throws InputError if the file holds no program.
Reading readScript(SupervisedTarget& target, const std::string& path, const std::vector<std::string>& arguments);

// With neutral names, and without the strings and folders that it does not seem to need. It may then behave otherwise,
// so it is to be tried, and only in a sandbox.
Script publicFormOf(Script script, const TargetSpec& target);

// What a script's calls of compiled functions gave.
struct Capture {
  // The gravest.
  Outcome outcome;
  std::vector<std::string> notes{};
  // Others than eager's.
  bool drawsRandomNumbers = false;
  // The rest is about the call that shows a bug.
  std::vector<std::string> operators{};
  // What a repro needs to know of it; see python/tensift/reduce/repro.py.
  Json call{};
  // The backend is empty if it is the script's own function.
  CompileSettings settings{};
  std::vector<Graph> graphs{};
  // Why there are none, or what they leave out.
  std::string gap{};
  // Statements that each undo something that the script has set, or that it runs with.
  std::vector<std::string> undoings{};
  // The names of the `options` that it gives torch.compile.
  std::vector<std::string> options{};
  // If they were noted: the user's files that it has read, but for modules.
  std::vector<std::string> files{};
  double cpuSeconds = 0;
  // If they were counted: the statements that raise with compilation off.
  int errorsInEager = 0;
  // The calls after which eager had a NaN or an infinity.
  int nonfiniteCalls = 0;
  // Of the graphs.
  SourceMap source{};
};

enum class GraphsWanted { None, WithoutWeights, WithWeights };

// For a candidate of a reduction, or a step of a bisection.
struct ScriptLimits {
  // Only what can show this failure is done.
  std::optional<Outcome> seeks{};
  // For each of the script's processes, and not for the C++ compiler's. Zero is no limit.
  int cpuSeconds = 0;
  bool countsErrors = false;
  bool notesFiles = false;
};

Capture runScript(SupervisedTarget& target, const Script& script, const RunOverrides& overrides = {},
                  GraphsWanted wanted = GraphsWanted::None, const ScriptLimits& limits = {});
// Sets the worker going. The next request must be `runScript` with the same arguments, and no graphs wanted.
void startScript(SupervisedTarget& target, const Script& script, const RunOverrides& overrides,
                 const ScriptLimits& limits);

struct ReproRun {
  // Nothing if it had to be stopped.
  std::optional<int> status;
  std::string output;
};

enum class ReproSetting { Fresh, Warm, WarmWithoutCompiler };

// Runs a program in an empty folder, as a person would. A fork of a warm interpreter tells nearly as much, and sooner.
ReproRun runRepro(SupervisedTarget& target, const PythonProgram& program, ReproSetting setting);

}  // namespace tensift
