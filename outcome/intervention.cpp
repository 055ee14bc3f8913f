#include "outcome/intervention.h"

#include <fmt/format.h>

#include "graph/ir/graph.h"

namespace tensift {
namespace {

std::string asDynamoStatement(const Intervention& option) {
  return fmt::format("torch._dynamo.config.{} = {}", option.name.substr(kDynamoPrefix.size()), option.value);
}

}  // namespace

std::string Intervention::spelled() const {
  switch (kind) {
    case Kind::StopAfter: return "as far as " + name;
    case Kind::Skip: return "--without " + name;
    case Kind::Keyword: return fmt::format("{}={}", name, value);
    case Kind::Option:
      return name.starts_with(kDynamoPrefix) ? asDynamoStatement(*this)
                                             : fmt::format(R"(options={{"{}": {}}})", name, value);
    case Kind::TraceLines: return "with its lines traced";
    case Kind::DumpIr: return "--dump-ir";
    default: return name;
  }
}

void Intervention::applyTo(RunOverrides& overrides) const {
  if (kind == Kind::StopAfter) {
    overrides.stopAfter = name;
  } else if (kind == Kind::Skip) {
    overrides.without.push_back(name);
  } else if (kind == Kind::TraceLines || kind == Kind::DumpIr) {
    (kind == Kind::DumpIr ? overrides.dumpsIr : overrides.tracesLines) = true;
  } else if (kind == Kind::Statement || name.starts_with(kDynamoPrefix)) {
    overrides.setup += spelled() + "\n";
  } else {
    overrides.keywords += spelled() + ", ";
  }
}

}  // namespace tensift
