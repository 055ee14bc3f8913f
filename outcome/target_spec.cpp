#include "outcome/target_spec.h"

#include <fmt/ranges.h>

#include "support/json.h"
#include "support/text.h"

namespace tensift {

std::string TargetSpec::options() const {
  std::string text = "--target " + name;
  for (const std::string& fault : faults) text += " --fault " + fault;
  for (const std::string& pass : without) text += " --without " + pass;
  if (!builtinBackend.empty()) text += " --backend " + builtinBackend;
  if (!isTorch()) return text;
  text += release.empty() ? " --python " + shellQuote(python) : " --torch " + release;
  if (settings.backend != CompileSettings().backend) text += " --backend " + shellQuote(settings.backend);
  if (settings.device != CompileSettings().device) text += " --device " + shellQuote(settings.device);
  for (const std::string& module : settings.imports) text += " --import " + module;
  return text;
}

std::string TargetSpec::compiler() const {
  std::vector<std::string> parts;
  if (isTorch() && !usesInductor()) parts.push_back(settings.backend);
  // Such a module may change Inductor. Beside another backend it only registers that.
  if (usesInductor()) parts = settings.imports;
  if (isTorch() && settings.device != CompileSettings().device)
    parts.push_back(settings.device.substr(0, settings.device.find(':')));
  return parts.empty() ? name : fmt::format("{}[{}]", name, fmt::join(parts, ", "));
}

void to_json(Json& json, const TargetSpec& spec) {
  json = {{"name", spec.name},
          {"faults", spec.faults},
          {"python", spec.python},
          {"release", spec.release},
          {"backend", spec.settings.backend},
          {"device", spec.settings.device},
          {"timeout", spec.timeoutSeconds},
          {"sandboxed", spec.isSandboxed}};
  // Left out where they say nothing, since stored findings are looked up by this text.
  if (!spec.builtinBackend.empty()) json["builtin_backend"] = spec.builtinBackend;
  if (!spec.without.empty()) json["without"] = spec.without;
  if (!spec.settings.imports.empty()) json["imports"] = spec.settings.imports;
}

void from_json(const Json& json, TargetSpec& spec) {
  spec = {json.at("name"),
          json.at("faults"),
          json.at("python"),
          json.at("release"),
          {json.at("backend"), json.at("device"), json.value("imports", std::vector<std::string>())},
          json.at("timeout"),
          json.value("sandboxed", false),
          json.value("builtin_backend", ""),
          json.value("without", std::vector<std::string>())};
}

}  // namespace tensift
