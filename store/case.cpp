#include "store/case.h"

namespace tensift {

std::vector<SourcePlace> Finding::sourceOfOperators() const {
  std::vector<SourcePlace> places;
  for (const Node& node : program.graph().nodes) {
    if (const auto place = source.find(node.results.front()); place != source.end()) places.push_back(place->second);
  }
  return places;
}

std::vector<std::string> Finding::sourceLines() const {
  std::vector<std::string> lines;
  for (const SourcePlace& place : sourceOfOperators()) lines.push_back(place.file + ":" + std::to_string(place.line));
  return lines;
}

}  // namespace tensift
