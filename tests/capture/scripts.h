#pragma once

#include "capture/capture.h"
#include "tests/helpers.h"

namespace tensift {

inline const std::string kImports =
    "import torch\nfrom torch import nn\nimport faulty_backends\nx = torch.randn(2, 3)\n";

inline TargetSpec scriptSpec(const std::string& backend, double seconds = 300) {
  setenv("PYTHONPATH", sourcePath("tests/data").c_str(), 1);
  setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
  TargetSpec spec = torchSpec(backend);
  spec.timeoutSeconds = seconds;
  return spec;
}

// Unless a script names a backend, its cosines come out wrong and all else is right.
inline SupervisedTarget& wrongCosines() {
  static SupervisedTarget target(scriptSpec("faulty_backends:wrong_value"));
  return target;
}

inline Capture capture(const std::string& body, GraphsWanted wanted = GraphsWanted::WithoutWeights) {
  return runScript(wrongCosines(), {kImports + body}, {}, wanted);
}

}  // namespace tensift
