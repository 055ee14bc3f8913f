#pragma once

#include "cli/options.h"
#include "fuzz/generate/generator_filter.h"
#include "store/bug.h"
#include "targets/supervised_target.h"

// From options to the things that they name.
namespace tensift {

// Throws InputError for a name that is none.
std::vector<std::string> targetsNamed(const Options& options);

// The name of the one for scripts and releases, where the user names none.
std::string pythonTarget();

// Installs a PyTorch release if one is asked for, and from then on turns Ctrl-C into an interrupt.
std::vector<TargetSpec> chooseTargets(const Options& options, bool takesSeveral);

// The torch target, in a sandbox unless the user or the system rules that out.
TargetSpec chooseScriptTarget(const Options& options);

// The bug's own, unless the options name another.
TargetSpec chooseTargetOf(const Bug& bug, const Options& options);

// The options that chose them, as the user gave them, each after a space.
std::string targetArguments(const Options& options);

// For an operand that may be an id, a graph or a script.
bool isBugId(const std::string& operand);
bool isGraphFile(const std::string& path);

// Reads a .graph file whose operators all exist. An error names the file, line and column.
Graph loadGraph(const std::string& path, SupervisedTarget& target);

// With --baseline in the place of --torch, --python and --patch.
Options withBaselineAsBuild(Options options);
std::optional<TargetSpec> chooseBaseline(const Options& options);
GeneratorFilter chooseFilter(const Options& options);
uint64_t chooseSeed(const Options& options);

}  // namespace tensift
