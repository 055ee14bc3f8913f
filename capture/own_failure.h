#pragma once

#include "outcome/outcome.h"
#include "targets/torch/interpreter.h"

// The last net: a script that fails by itself, where no comparison has shown a bug.
namespace tensift {

struct OwnFailure {
  // Zero for the death of its process.
  int line = 0;
  Failure failure;
  // The script raises it, and no library.
  bool isRaisedByScript = false;
};

// What the judge has seen and excused.
struct Excuses {
  double rounding = 0;
  bool drawsRandomNumbers = false;
};

// A bug if one of them goes away with compilation off, and the excuses do not bring it back. If they do, an `ok` that
// says so. Nothing if all are the script's own fault.
std::optional<Outcome> judgeOwnFailures(TorchInterpreter& python, Json orders, std::vector<OwnFailure> failures,
                                        const Excuses& excuses);

// The statements that raise with compilation off. A death, or a run that does not end, counts as one.
int countErrorsInEager(TorchInterpreter& python, Json orders);

}  // namespace tensift
