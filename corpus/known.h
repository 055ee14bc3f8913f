#pragma once

#include <string>
#include <vector>
#include "graph/ir/program.h"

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
  Program program{};
  // As bisecting finds them.
  std::string cure{};
  std::vector<std::string> bystanders{};
  // The only one that shows it. Empty for `torch`, most of whose bugs other targets have too.
  std::string target{};
};

const std::vector<KnownBug>& knownBugs();

}  // namespace tensift
