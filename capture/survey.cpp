#include "capture/survey.h"

#include <fmt/format.h>

#include <sstream>

#include "capture/script_request.h"
#include "capture/traced_graph.h"
#include "graph/ir/edit.h"
#include "outcome/json.h"

namespace tensift {
namespace {

// From what python/tensift/capture/outline.py sends.
void addOutline(Survey& survey, const Json& told) {
  const std::string prefix = fmt::format("c{}", survey.model.outlines.size());
  Outline outline{tracedSettings(told)};
  for (const Json& value : told.at("values")) {
    Input input = seededInput(value);
    input.name.insert(0, prefix);
    if (value.contains("place")) survey.model.source[input.name] = value["place"];
    outline.values.emplace(input.name, input);
  }
  for (const Json& call : told.at("nodes")) {
    std::optional<Node> node = tracedNode(call);
    const SourcePlace place = call.at("place");
    if (!node) {
      survey.opaqueCalls.emplace_back(call.at("op"), place);
      continue;
    }
    for (const std::string& result : node->results) {
      if (!place.file.empty()) survey.model.source[prefix + result] = place;
    }
    outline.graph.nodes.push_back(std::move(*node));
  }
  for (const Json& call : told.at("opaque")) survey.opaqueCalls.emplace_back(call.at("op"), call.at("place"));
  prefixNames(outline.graph, prefix);
  if (!outline.graph.nodes.empty()) survey.model.outlines.push_back(std::move(outline));
}

}  // namespace

Survey readSurvey(const fs::path& file) {
  Survey survey;
  std::istringstream lines(readFile(file));
  try {
    for (std::string line; std::getline(lines, line);) {
      const Json told = Json::parse(line);
      std::ranges::copy(told.at("left_out"), std::back_inserter(survey.leftOut));
      if (told.contains("nodes")) addOutline(survey, told);
    }
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{} is damaged: {}", file.string(), error.what()));
  }
  return survey;
}

Survey surveyScript(SupervisedTarget& target, const Script& script) {
  Json request = scriptRequest(target, script, {}, GraphsWanted::None, {});
  request["surveys"] = true;
  const Json reply = answerTo(target, request);
  Survey survey{.outcome = reply.at("outcome"), .leftOut = reply.at("left_out")};
  for (const Json& told : reply.value("outlines", Json::array())) addOutline(survey, told);
  return survey;
}

}  // namespace tensift
