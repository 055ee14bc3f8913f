#pragma once

#include "store/bug.h"

namespace tensift {

// `ownWords` take the place of the request for them.
std::string markdownReport(const Bug& stored, const std::string& ownWords = "");

// A report, taken apart into what the user has written in the place meant for it, and the rest as it was written.
struct SplitReport {
  std::string ownWords;
  std::string rest;
};
SplitReport splitReport(const std::string& report);

// A table. Empty if the map is.
std::string markdownOfMap(const std::vector<MapRow>& map);
// A block of code that its text cannot end.
std::string fenced(std::string_view language, const std::string& text);

}  // namespace tensift
