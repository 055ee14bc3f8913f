#include "targets/target_spec.h"

#include <fmt/ranges.h>

#include "support/json.h"
#include "support/text.h"
#include "targets/target_kind.h"

namespace tensift {

const TargetKind& TargetSpec::kind() const {
  static const TargetKind kUnknown{"", "another compiler"};
  const TargetKind* found = findTargetKind(name);
  return found == nullptr ? kUnknown : *found;
}

Capabilities TargetSpec::can() const { return kind().capabilities(*this); }

std::string TargetSpec::options() const {
  std::string text = "--target " + name;
  for (const std::string& fault : faults) text += " --fault " + fault;
  for (const std::string& pass : without) text += " --without " + pass;
  if (!builtinBackend.empty()) text += " --backend " + builtinBackend;
  if (can().runsInPython) text += release.empty() ? " --python " + shellQuote(python) : " --torch " + release;
  if (settings.backend != CompileSettings().backend) text += " --backend " + shellQuote(settings.backend);
  if (!settings.options.empty()) text += " --backend-options " + shellQuote(settings.options);
  if (settings.device != CompileSettings().device) text += " --device " + shellQuote(settings.device);
  for (const std::string& module : settings.imports) text += " --import " + module;
  return text;
}

std::string TargetSpec::compiler() const {
  // A module may change the default backend. Beside another it only registers that.
  std::vector parts = settings.backend == CompileSettings().backend ? settings.imports : std::vector{settings.backend};
  if (settings.device != CompileSettings().device)
    parts.push_back(settings.device.substr(0, settings.device.find(':')));
  return parts.empty() ? name : fmt::format("{}[{}]", name, fmt::join(parts, ", "));
}

CompileSettings TargetSpec::settingsOfRepro() const {
  CompileSettings real = settings;
  if (can().simulatesGpu) real.device = "cuda";
  return real;
}

fs::path TargetSpec::lastingCache() const {
  return cacheFolder() / "inductor" / fmt::format("{:016x}", stableHash(python + (can().simulatesGpu ? name : "")));
}

TargetSpec withPythonOf(const TargetSpec& other, TargetSpec spec) {
  spec.python = other.python;
  spec.release = other.release;
  return spec;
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
  if (!spec.builtinBackend.empty()) json["builtin_backend"] = spec.builtinBackend;
  if (!spec.without.empty()) json["without"] = spec.without;
  if (!spec.settings.imports.empty()) json["imports"] = spec.settings.imports;
  if (!spec.settings.folder.empty()) json["folder"] = spec.settings.folder;
  if (!spec.settings.options.empty()) json["backend_options"] = spec.settings.options;
}

void from_json(const Json& json, TargetSpec& spec) {
  spec = {json.at("name"),
          json.at("faults"),
          json.at("python"),
          json.at("release"),
          {json.at("backend"), json.at("device"), json.value("imports", std::vector<std::string>()),
           json.value("folder", ""), json.value("backend_options", "")},
          json.at("timeout"),
          json.value("sandboxed", false),
          json.value("builtin_backend", ""),
          json.value("without", std::vector<std::string>())};
}

}  // namespace tensift
