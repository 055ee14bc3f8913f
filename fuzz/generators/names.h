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
  // For batches: programs made for each operator that is run, of which the novel ones are picked.
  double surplus = 1;
  // For batches: the others of its programs stop after the graph passes.
  double kernelShare = 1;
  // Its programs get no further calls on edge values.
  bool isOrdinary = false;
  bool isPrechecked = false;
  bool needsParents = false;
  // In process: the parent is the one that DeepEdges picks.
  bool prefersDeepParents = false;
  // It reads the rewrite patterns of Inductor, which other targets do not have.
  bool needsPatterns = false;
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
