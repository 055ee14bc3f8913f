#pragma once

#include <span>
#include "graph/ir/program.h"
#include "targets/ladder.h"
#include "targets/target_spec.h"

namespace tensift {

class Random;

using GeneratorWeights = std::map<std::string_view, double>;

// What the command line says about a target, as far as the target takes those options.
struct TargetOptions {
  std::string torch;
  std::string python;
  std::string backend;
  std::string device;
  std::vector<std::string> imports;
  std::vector<std::string> faults;
  std::vector<std::string> without;
  std::string patch{};
  std::string backendOptions{};
};

// What a ladder is asked for.
struct LadderSubject {
  const TargetSpec& target;
  const Environment& environment;
  const Program& program;
  // A script chooses its own.
  std::string backend;
};

// All that the rest of tensift knows about a compiler under test. Only the name and the title have no default.
struct TargetKind {
  std::string_view name;
  // For a report: "with TITLE this program should ...".
  std::string_view title;
  // The command-line options that it follows, among those that not every target does.
  std::vector<std::string_view> options{};
  // For --backend. With "*" it takes any name that no other target lists.
  std::vector<std::string_view> backends{};
  // A campaign that names no target gives it a share.
  bool isDefault = false;
  double timeoutSeconds = 10;
  // The entry of its environment that names the release.
  std::string_view versionKey = "libtorch";
  std::string_view coverageUnit = "edges";
  // Those that python/tensift/packages.py lists. A default campaign leaves it out until they are installed.
  bool needsPackages = false;
  // The target that has the same bugs before code is generated.
  std::string_view sharesStagesWith{};
  // In place of those of fuzz/generators/generators.def.
  GeneratorWeights (*generatorWeights)(const TargetSpec&) = [](const TargetSpec&) { return GeneratorWeights{}; };
  // Beyond this the cost of a graph is that of its operators, and a crash of one member costs more and more.
  size_t operatorsInPack = 10;
  // A cheap stage that each program must pass by itself before it may join a pack, if any.
  std::string_view screeningStage{};

  // Throws InputError.
  void (*configure)(const TargetOptions&, TargetSpec&) = [](const TargetOptions&, TargetSpec&) {};
  Capabilities (*capabilities)(const TargetSpec&) = [](const TargetSpec&) { return Capabilities{}; };
  // Without it, a bug's stage is the one that raised its error, and reductions run the whole compiler.
  Ladder (*ladder)(const LadderSubject&) = [](const LadderSubject&) { return Ladder{}; };
  // Fits a generated program to it. Programs that get equal random numbers should get equal settings, to be packed.
  void (*aim)(Graph&, Random&) = [](Graph&, Random&) {};
  // Takes from any program what does not apply to it. Gives the reason if it cannot run even so.
  std::string (*fit)(Graph&) = [](Graph&) { return std::string(); };
  // What the expression below needs defined, for the target of that name and a stage to stop after.
  std::string (*definitions)(std::string_view, const Graph&, std::string_view) =
      [](std::string_view, const Graph&, std::string_view) { return std::string(); };
  // A Python expression that compiles `program`. Without it, a repro calls tensift.
  std::string (*compileInPython)(const Graph&, const CompileSettings&) = nullptr;
};

#define TARGET(name) TargetKind name##Kind();
#include "targets/targets.def"
#undef TARGET

std::span<const TargetKind> targetKinds();

std::vector<std::string_view> targetNames();

// Null if this build has none of that name.
const TargetKind* findTargetKind(std::string_view name);

}  // namespace tensift
