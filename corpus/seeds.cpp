#include "corpus/seeds.h"

#include "graph/text/text.h"
#include "support/embedded.h"

namespace tensift {

std::vector<Graph> embeddedGraphs(std::string_view folder) {
  std::vector<Graph> graphs;
  for (const auto& [path, content] : embeddedFiles()) {
    if (path.starts_with(folder)) graphs.push_back(parseGraph(content));
  }
  return graphs;
}

std::vector<Graph> seedPrograms() { return embeddedGraphs("examples/"); }

const std::vector<Graph>& distilledCorpus() {
  static const auto kGraphs = embeddedGraphs("corpus/seeds/");
  return kGraphs;
}

}  // namespace tensift
