#pragma once

#include <span>
#include <string>
#include <vector>

namespace tensift {

// What a supervisor knows of a generator, which it can do without loading LibTorch.
struct GeneratorInfo {
  std::string_view name;
  // Its part of the time before any yield is known. It keeps at least half of that.
  double weightInProcess = 10;
  double weightInBatches = 10;
  // Times the chances of fuzz/situations/. Less for one that draws settings of its own, or keeps those of a parent.
  double situations = 1;
  // For batches: programs made for each operator that is run, of which the novel ones are picked.
  double surplus = 1;
  // For batches: the others of its programs stop after the graph passes.
  double kernelShare = 1;
  // It has its first turn once its share of the campaign has come to this.
  double secondsToStart = 0;
  // Its programs get no further calls on edge values.
  bool isOrdinary = false;
  bool isPrechecked = false;
  bool needsParents = false;
  // For batches: half of its parents are stored and known bugs.
  bool descendsFromBugs = false;
  // In process: the parent is the one that DeepEdges picks.
  bool prefersDeepParents = false;
  // The Python function that reads its patterns from what is installed beside the PyTorch under test.
  std::string_view recordedBy{};
  // Those patterns are Inductor's rewrites, which other compilers do not have.
  bool needsInductor = false;
  // It is one of python/tensift/generate/.
  bool writesScripts = false;
  // It is fuzz/schedule/model_parts.h.
  bool needsModel = false;
};

// A generator is known by its place here.
std::span<const GeneratorInfo> generators();

// The place past the last stands for programs that were shipped or stored.
inline size_t seedsNumber() { return generators().size(); }
std::string generatorName(size_t number);
std::vector<std::string> generatorNames();

// Throws InputError for a name that is none.
size_t generatorNumber(const std::string& name);
void checkGeneratorNames(const std::vector<std::string>& names);

}  // namespace tensift
