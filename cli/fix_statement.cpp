#include "cli/fix_statement.h"

#include <fmt/ranges.h>

#include "reports/markdown/markdown.h"
#include "reports/repro/repro.h"

namespace tensift {
namespace {

std::string_view nameOf(FixVerdict verdict) { return kFixVerdictNames[static_cast<size_t>(verdict)]; }

std::string reproOf(Finding finding) {
  if (finding.program.isPrivate()) return "# A script that needs its own names, which are kept out of this text.\n";
  finding.repro.isFlat = true;
  return reproScript(finding).source;
}

std::string examplesOf(std::string_view title, const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const Finding& finding : findings) text += "\n" + fenced("python", reproOf(finding));
  return text;
}

Document examplesJson(const std::vector<Finding>& findings) {
  Document json = Document::array();
  for (const Finding& finding : findings) {
    json.push_back({{"verdict", nameOf(finding.outcome.verdict)},
                    {"message", finding.outcome.message},
                    {"graph", finding.program.script() == nullptr ? Document(finding.program.text()) : Document()},
                    {"repro", reproOf(finding)}});
  }
  return json;
}

std::string evidenceOf(const AroundPlan& plan, const AroundResult& result) {
  if (!plan.bug.outcome.isBug())
    return fmt::format("The program shows no bug on the baseline: {}.\n", printable(plan.bug.outcome.message));
  std::string text = fmt::format(
      "The program that showed the bug now gives `{}`. Of {} that tensift made of it, {} failed in the same way before "
      "the fix, and {} of these pass now. Another {} pass before and after it.\n",
      result.ownOutcome.label(), countOf(result.tried(), "variant"), result.failedBefore, result.passNow,
      result.stillPass);
  if (result.verdict() == FixVerdict::Complete) {
    text += "No variant fails for the same cause, and none newly fails.\n";
    if (const uint64_t rest = result.failedBefore - result.passNow; rest > 0)
      text += fmt::format("Of those that failed before, {} now cannot be judged, or fail for another cause.\n", rest);
  }
  if (result.ownOutcome.verdict == Verdict::Inconclusive) {
    text += fmt::format("That settles nothing: {}.\n", printable(result.ownOutcome.message));
  } else if (result.verdict() == FixVerdict::Inconclusive) {
    text += fmt::format("That is too few to tell: it takes {}. A longer `--time` may find more.\n", kLeastEvidence);
  }
  if (!result.others.empty())
    text +=
        fmt::format("Left out: {}, which the baseline has too.\n", countOf(result.others.size(), "unrelated failure"));
  return text;
}

}  // namespace

std::string aroundText(const AroundPlan& plan, const AroundResult& result) {
  if (!plan.fixed) {
    return fmt::format("{} of {} fail as the bug does.\n\n{}", result.failedBefore, countOf(result.tried(), "variant"),
                       markdownOfMap(result.map));
  }
  return fmt::format("**Fix: {}**\n\n{}{}{}", nameOf(result.verdict()), evidenceOf(plan, result),
                     examplesOf("These pass without the fix, and fail with it", result.newlyFailing),
                     examplesOf("These still fail", result.stillFailing));
}

Document aroundJson(const AroundPlan& plan, const AroundResult& result) {
  Document json;
  if (plan.fixed) json["fix"] = nameOf(result.verdict());
  Document& around = json["around"];
  around = {{"variants", result.tried()}, {"failed_before", result.failedBefore}};
  if (plan.fixed) {
    around.update({{"still_pass", result.stillPass},
                   {"pass_now", result.passNow},
                   {"still_failing", examplesJson(result.stillFailing)},
                   {"newly_failing", examplesJson(result.newlyFailing)}});
  }
  around.update(bisectionJson({.map = result.map}));
  around["text"] = aroundText(plan, result);
  return json;
}

}  // namespace tensift
