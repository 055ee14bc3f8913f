#pragma once

#include "graph/script.h"
#include "outcome/target_spec.h"
#include "targets/sandbox.h"

// What a stranger's script may know of this machine. All of it can end up in a public report.
namespace tensift {

// Its own folder, and the one that it was run in.
void allowFoldersOf(const Script& script, TargetSpec& spec);

Confinement confinementFor(const TargetSpec& spec, const fs::path& scratch);

}  // namespace tensift
