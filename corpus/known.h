#pragma once

#include <string>
#include <vector>

#include "corpus/bug.h"

namespace tensift {

// One of the bugs of PyTorch in corpus/known/, whose comments hold these fields.
struct KnownBug {
  // That of its file.
  std::string name;
  std::string title{};
  // Those under which campaigns store it.
  std::vector<std::string> signatures{};
  // The releases on which it was tried.
  std::vector<std::string> affected{};
  std::vector<std::string> unaffected{};
  // The address of a public report, if one was found.
  std::string report{};
  Graph graph{};
  // Its error says so little that other crashes have the same signature.
  bool isVague = false;
};

const std::vector<KnownBug>& knownBugs();

// Null for a bug that is new, and for one that has come back in a release that was free of it.
const KnownBug* findKnown(const Bug& bug);

}  // namespace tensift
