#pragma once

#include "store/store.h"
#include "targets/supervised_target.h"

namespace tensift {

struct Retested {
  // As it is stored afterwards.
  Bug bug;
  Retest retest;
  Outcome outcome;
  // It was not known to be back before.
  bool hasJustComeBack = false;
};

// Runs a stored bug on the target, and puts the result into the store and the report if that is the bug's own
// compiler.
Retested retest(Store& store, SupervisedTarget& target, const Bug& bug);

}  // namespace tensift
