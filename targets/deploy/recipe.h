#pragma once

#include <span>

#include "graph/ir/graph.h"

namespace tensift {

// The way from a function to what is deployed, which each of the targets `export`, `aoti` and `onnx` takes.
struct DeploymentStage {
  std::string_view name;
  // The option of a graph that asks for it, unless it is always taken.
  std::string_view option;
  // Python that changes `exported`, for later stages to build on.
  std::string_view step;
  // Python that ends the way here, and returns what runs.
  std::string_view ending;
};

std::span<const DeploymentStage> stagesOf(std::string_view target);

// Python that defines `deploy(program)`. It ends with that stage, or the last.
std::string deploymentRecipe(std::string_view target, const Graph& graph, std::string_view stopAfter);

// Whether a script names the ONNX exporter, whose packages must then be there before it runs.
bool mayExportToOnnx(std::string_view script);

}  // namespace tensift
