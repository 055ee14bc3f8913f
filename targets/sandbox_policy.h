#pragma once

#include "graph/ir/script.h"
#include "targets/target_spec.h"
#include "worker/sandbox.h"

// What a stranger's script may know of this machine. All of it can end up in a public report.
namespace tensift {

// Its own folder, and the one that it was run in.
void allowFoldersOf(const Script& script, TargetSpec& spec);

Confinement confinementFor(const TargetSpec& spec, const fs::path& scratch);

}  // namespace tensift
