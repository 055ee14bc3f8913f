#pragma once

#include <string>
#include <vector>
#include "graph/ir/graph.h"
#include "graph/ir/script.h"

namespace tensift {

// One of the bugs of PyTorch in corpus/known/, whose comments hold these fields.
struct KnownBug {
  // That of its file.
  std::string name;
  std::string title{};
  // How it fails, on one release or another.
  std::vector<std::string> symptoms{};
  // The releases on which it was tried.
  std::vector<std::string> affected{};
  std::vector<std::string> unaffected{};
  // The address of a public report, if one was found.
  std::string report{};
  Graph graph{};
  // Its error says so little that other crashes have the same signature.
  bool isVague = false;
  // An operator of the graph that any pointwise one can replace.
  std::string bystander{};
  // The only one that shows it. Empty for `torch`, most of whose bugs other targets have too.
  std::string target{};
  // In place of the graph.
  std::optional<Script> script{};
};

const std::vector<KnownBug>& knownBugs();

}  // namespace tensift
