#include "store/conformance.h"

#include "outcome/refusals.h"
#include "store/identity.h"

namespace tensift {

bool isVendors(const TargetSpec& target) {
  const std::string& backend = target.settings.backend;
  return backend != CompileSettings().backend && backend != "eager" && !backend.starts_with("aot_");
}

void noteConformance(Conformance& table, const Graph& graph, const Outcome& outcome) {
  const bool hasFallenBack = outcome.message.find(kBackendFellBack) != std::string::npos;
  // What Dynamo leaves to eager has never come to the backend.
  const bool isRefused = outcome.refusal == kBackendsRefusal || outcome.refusal == kNotImplemented;
  const bool isWrong =
      outcome.isBug() && outcome.rank() == 0 && !outcome.eagerRejects && outcome.stage() != kEagerStage;
  const char* result = isWrong ? "wrong" : hasFallenBack ? "fell_back" : isRefused ? "refused" : "passes";
  const bool hasOneCause = (isWrong || isRefused || hasFallenBack) && graph.nodes.size() == 1;
  if (outcome.verdict != Verdict::Ok && !hasOneCause) return;
  for (const Node& node : graph.nodes) {
    const std::vector<std::string> operands = node.operands();
    const auto input = std::ranges::find(graph.inputs, operands.empty() ? "" : operands.front(), &Input::name);
    if (input != graph.inputs.end() && !input->isNumber && node.callees().empty())
      ++table[operatorOf(node)][std::string(info(input->type.dtype).name)][result];
  }
}

Conformance conformanceOf(const std::vector<CampaignRecord>& campaigns, const std::vector<Bug>& bugs) {
  Conformance sum;
  for (const CampaignRecord& campaign : campaigns) {
    for (const auto& [target, tally] : campaign.targets) {
      for (const auto& [name, byDType] : tally.conformance) {
        for (const auto& [dtype, counts] : byDType) {
          for (const auto& [result, count] : counts) sum[name][dtype][result] += count;
        }
      }
    }
  }
  for (const Bug& bug : bugs) {
    const auto hasFoundIt = [&](const CampaignRecord& one) {
      return bug.provenance && bug.provenance->seed == one.seed;
    };
    if (isVendors(bug.target) && bug.opsBefore > 1 && std::ranges::any_of(campaigns, hasFoundIt))
      noteConformance(sum, bug.program.graph(), bug.outcome);
  }
  return sum;
}

}  // namespace tensift
