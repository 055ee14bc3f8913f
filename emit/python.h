#pragma once

#include <map>
#include <string>

#include "graph/ir/graph.h"

namespace tensift {

// A script with the data files that it reads from its own folder.
struct PythonProgram {
  std::string source;
  std::map<std::string, std::string> dataFiles;
};

struct CompileSettings {
  std::string backend = "inductor";
  std::string device = "cpu";
  // Modules that register a backend, operators or passes.
  std::vector<std::string> imports{};
  // Where those and the backend's module lie, unless they are installed.
  std::string folder{};
  // A JSON object, for a backend other than Inductor.
  std::string options{};
};

// How a repro may depart from what the worker runs, to read better.
struct PythonStyle {
  // The inputs of the one call are plain variables, and `compiled` is left for the caller to spell.
  bool isFlat = false;
  // Float inputs of more cells than this come from PyTorch's generator, with other values than the graph's.
  size_t drawsAbove = SIZE_MAX;
  // What `run` differentiates with. With both it takes ones, and `run_uneven` the others.
  enum class Cotangents { Both, Ones, Uneven };
  Cotangents cotangents = Cotangents::Both;
  // Whether it defines `compiled`.
  bool compiles = true;
};

// Whether a call takes more than `function(*inputs)`: a context or a subclass around it, or a backward pass after it.
bool needsRunner(const Graph& graph);

// A module that defines `program`, `compiled`, for each call the function named by inputFunctionName, and if it needs
// one the runner `run(function, inputs)`. The torch worker runs this text and a repro starts with it, so what ran is
// what gets reported. `program` returns a tuple only when the graph has several outputs.
PythonProgram emitPython(const Graph& graph, const CompileSettings& settings, const PythonStyle& style = {});

// "torch.compile(program, dynamic=True)".
std::string compileExpression(const Graph& graph, const CompileSettings& settings);

// The number whose gradient is that of the output for one of the two cotangents. `tensor` spells the output.
std::string lossOf(const Graph& graph, size_t output, const std::string& tensor, bool isUneven);

std::string inputFunctionName(size_t call);

// Triton kernels index as they do beyond 2^31 elements. Inductor has no setting for that.
inline constexpr std::string_view kInt64IndexingOption = "int64_indexing";
// tensift's own too. Its value seeds an InductorChoices that fuses in another order, and sometimes not at all.
inline constexpr std::string_view kOtherChoicesOption = "other_choices";
// And this: each tensor argument is wrapped in a subclass, in eager too, and the results are unwrapped.
inline constexpr std::string_view kSubclassOption = "subclass";

// False for Dynamo's settings, and for the keywords of torch.compile that mean something to every backend.
bool isInductorOption(std::string_view name);
void dropInductorOptions(Graph& graph);

std::string pythonString(std::string_view text);

}  // namespace tensift
