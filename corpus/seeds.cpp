#include "corpus/seeds.h"

#include "graph/text.h"
#include "support/embedded.h"

namespace tensift {

std::vector<Graph> seedPrograms() {
  std::vector<Graph> seeds;
  for (const auto& [path, content] : embeddedFiles()) {
    if (path.starts_with("examples/")) seeds.push_back(parseGraph(content));
  }
  return seeds;
}

}  // namespace tensift
