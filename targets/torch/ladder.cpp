#include "targets/torch/ladder.h"

#include <fmt/format.h>
#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include "graph/text/text.h"

namespace tensift {
namespace {

constexpr size_t kMaxStepsWithKernels = 12;

struct Rung {
  std::string_view stage;
  // One of these two.
  std::string_view backend;
  std::string_view stopAfter;
  // The family of steps in which to look for the culprit.
  std::string_view steps;
};

constexpr auto kLadder = std::to_array<Rung>({
    {"dynamo", "eager", "", ""},
    {"aot_autograd", "aot_eager", "", ""},
    {"decomposition", "", kDecompositionStage, "decomposition "},
    {"inductor_pass", "", kPassesStage, "pass "},
    {"lowering", "", kLoweringStage, "lowering "},
    {"scheduling", "", kSchedulingStage, ""},
    {"generated_code", "", kCodegenStage, ""},
});

struct Remedy {
  std::string_view option;
  std::string_view json;
  // What is at fault if it cures a bug that only generated code shows.
  std::string_view stage;
  // It only undoes what a program has asked for.
  bool undoes = false;
};

constexpr auto kRemedies = std::to_array<Remedy>({
    {"max_autotune", "false", "lowering", true},
    {"freezing", "false", "inductor_pass", true},
    {"cpp_wrapper", "false", "generated_code", true},
    {"pattern_matcher", "false", "inductor_pass"},
    {"joint_graph_constant_folding", "false", "inductor_pass"},
    {"cpp.simdlen", "1", "generated_code"},
    {"max_fusion_size", "1", "scheduling"},
    {"inplace_buffers", "false", "scheduling"},
    {"allow_buffer_reuse", "false", "scheduling"},
    {"layout_optimization", "false", "lowering"},
    {"comprehensive_padding", "false", "lowering"},
});

// What PyTorch's form for compile bugs asks for, as keyword and value. The backends go from the most to the least.
constexpr auto kAblation = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"dynamic", "false"},
    {"dynamic", "true"},
    {"mode", R"("reduce-overhead")"},
    {"mode", R"("max-autotune")"},
    {"backend", R"("aot_eager_decomp_partition")"},
    {"backend", R"("aot_eager")"},
    {"backend", R"("eager")"},
});

RunOverrides withKeyword(std::string_view keyword, std::string_view json) {
  return {.keywords = fmt::format(R"({{"{}": {}}})", keyword, json)};
}

RunOverrides overridesOf(const Rung& rung) {
  return rung.stopAfter.empty() ? withKeyword("backend", fmt::format("{:?}", rung.backend))
                                : RunOverrides{std::string(rung.stopAfter)};
}

// For the values in the tables above, of which only the booleans are spelled differently.
std::string inPython(std::string_view json) {
  std::string python(json);
  python[0] = static_cast<char>(std::toupper(python[0]));
  return python;
}

// Short of the whole compiler an FX graph runs, which shows what Inductor's passes did to values but no later step.
bool canShow(std::string_view stopAfter, const Outcome& outcome) {
  return outcome.failure || stopAfter == kDecompositionStage || stopAfter == kPassesStage;
}

class Climb {
 public:
  explicit Climb(Bisector& bisector) : bisector_(bisector), bug_(bisector.bug), target_(bug_.target) {}

  Bisection bisect() {
    // Each try of a hang takes its whole limit.
    const bool isCheap = bug_.outcome.verdict != Verdict::Timeout;
    const ScriptSettings script =
        bug_.script != nullptr ? bug_.watchScript() : ScriptSettings{target_.spec().settings.backend};
    const std::string& backend = script.backend;
    ablate(isCheap, backend);
    const bool isInductor = backend == CompileSettings().backend;
    if (isInductor) {
      climb();
    } else {
      blameBackend(backend);
    }
    if (isCheap) findCausingSetting(script);
    if (isInductor && isCheap) findRemedy();
    if (isInductor && isCheap) blamePass();
    if (found_.stage.empty()) blameLowering(isCheap);
    takeWorkaroundFromAblation();
    return found_;
  }

 private:
  const Outcome& run(const RunOverrides& overrides) { return bisector_.run(overrides); }
  bool fails(const RunOverrides& overrides) { return bisector_.fails(overrides); }
  bool cures(const RunOverrides& overrides) { return bisector_.cures(overrides); }

  void ablate(bool isCheap, const std::string& backend) {
    const bool isInductor = backend == CompileSettings().backend;
    found_.ablation.push_back({"as in the repro", bug_.outcome.verdict, true});
    for (const auto& [keyword, json] : kAblation) {
      if (keyword != "backend" && (!isCheap || !isInductor)) continue;
      if (!isInductor && json != R"("eager")" && (json != R"("aot_eager")" || backend == "eager")) continue;
      found_.ablation.push_back(
          bisector_.variant(fmt::format("{}={}", keyword, inPython(json)), withKeyword(keyword, json)));
    }
  }

  std::string culpritAmong(const std::vector<std::string>& steps, std::string_view family, RunOverrides overrides,
                           size_t limit) {
    for (const std::string& step : steps) {
      if (!step.starts_with(family) || limit == 0) continue;
      --limit;
      overrides.without = step;
      if (cures(overrides)) return step.substr(family.size());
    }
    return "";
  }

  std::string passAtFault(const RunOverrides& overrides, size_t limit) {
    constexpr std::string_view kPattern = "pattern ";
    const std::vector<std::string>& steps = run({std::string(kPassesStage)}).steps;
    if (std::string pattern = culpritAmong(steps, kPattern, overrides, limit); !pattern.empty()) return pattern;
    std::string pass = culpritAmong(steps, "pass ", overrides, limit);
    // A pass is told of after its patterns. Where one is left out, a sibling with the same fault may take its place.
    const auto told = std::ranges::find(steps, "pass " + pass);
    const bool isOfPatterns = told != steps.end() && told != steps.begin() && std::prev(told)->starts_with(kPattern);
    return isOfPatterns ? std::prev(told)->substr(kPattern.size()) : pass;
  }

  void climb() {
    for (const Rung& rung : kLadder) {
      if (!rung.stopAfter.empty() && target_.environment().contains("lacks")) {
        found_.stage = "inductor";
        return;
      }
      const RunOverrides overrides = overridesOf(rung);
      if ((!rung.stopAfter.empty() && !canShow(rung.stopAfter, bug_.outcome)) || !fails(overrides)) continue;
      found_.stage = rung.stage;
      if (rung.stopAfter == kPassesStage) {
        found_.culprit = passAtFault(overrides, SIZE_MAX);
      } else if (!rung.steps.empty()) {
        found_.culprit = culpritAmong(run(overrides).steps, rung.steps, overrides, SIZE_MAX);
      }
      return;
    }
  }

  // Any backend gets its graph from Dynamo, and most are built on AOTAutograd.
  void blameBackend(const std::string& backend) {
    const bool isDynamo = fails(overridesOf(kLadder[0]));
    const bool isAot = !isDynamo && (backend.starts_with("aot_") || fails(overridesOf(kLadder[1])));
    found_.stage = isDynamo ? "dynamo" : isAot ? "aot_autograd" : "backend";
  }

  std::string defaultOf(const std::string& setting) {
    const Json value = target_.callPython("capture.services.default_of", {{"setting", setting}});
    return value.is_null() ? "" : value.get<std::string>();
  }

  // The best workaround takes back what the program itself has asked for.
  void findCausingSetting(const ScriptSettings& script) {
    std::vector<std::string> options = script.options;
    for (const NamedArg& option : bug_.graph.options) options.push_back(option.keyword);
    for (const std::string& option : options) {
      const bool isDynamos = option.starts_with(kDynamoPrefix);
      const std::string setting = isDynamos ? "torch._dynamo.config." + option.substr(kDynamoPrefix.size())
                                            : "torch._inductor.config." + option;
      const std::string value = option == kSharedRandomOption ? "" : defaultOf(setting);
      if (value.empty() || !isCuredByDefault(option, value)) continue;
      found_.workaround =
          isDynamos ? fmt::format("{} = {}", setting, value) : fmt::format(R"(options={{"{}": {}}})", option, value);
      return;
    }
    for (const std::string& undoing : script.undoings) {
      if (!cures({.setup = undoing})) continue;
      found_.workaround = undoing;
      const std::string setting = undoing.substr(0, undoing.find(' '));
      if (setting.ends_with("_cache"))
        found_ = {"cache", setting.substr(setting.rfind('.') + 1), undoing, found_.ablation};
      return;
    }
  }

  bool isCuredByDefault(const std::string& option, const std::string& value) {
    Graph plainer = bug_.graph;
    if (std::erase_if(plainer.options, [&](const NamedArg& own) { return own.keyword == option; }) > 0)
      return bisector_.isCure(bisector_.runInstead(plainer).verdict);
    const Json json = Json::parse(value == "None" ? "null" : boost::to_lower_copy(value), nullptr, false);
    return !json.is_discarded() && cures(withKeyword("options", Json{{option, json}}.dump()));
  }

  // A pass can leave a graph that eager runs right, and that is wrong as soon as its operators are fused.
  void blamePass() {
    const bool isOpen = found_.stage.empty() || (found_.stage == "inductor_pass" && found_.culprit.empty());
    if (!isOpen || bug_.outcome.failure) return;
    found_.culprit = passAtFault({}, kMaxStepsWithKernels);
    if (!found_.culprit.empty()) found_.stage = "inductor_pass";
  }

  void findRemedy() {
    if (!found_.stage.empty() && !found_.workaround.empty()) return;
    if (found_.stage == "dynamo" || found_.stage == "aot_autograd" || found_.stage == "decomposition") return;
    const std::string text = bug_.script != nullptr ? bug_.script->source : printGraph(bug_.graph);
    for (const Remedy& remedy : kRemedies) {
      if (remedy.undoes && text.find(remedy.option.substr(remedy.option.find('_') + 1)) == std::string::npos) continue;
      if (!cures(withKeyword("options", fmt::format(R"({{"{}": {}}})", remedy.option, remedy.json)))) continue;
      if (found_.workaround.empty())
        found_.workaround = fmt::format(R"(options={{"{}": {}}})", remedy.option, inPython(remedy.json));
      if (found_.stage.empty()) found_.stage = bug_.outcome.failure ? "generated_code" : remedy.stage;
      return;
    }
  }

  void blameLowering(bool isCheap) {
    if (isCheap && !bug_.outcome.failure) {
      found_.culprit = culpritAmong(run({std::string(kLoweringStage)}).steps, "lowering ", {}, kMaxStepsWithKernels);
    }
    found_.stage = found_.culprit.empty() ? "generated_code" : "lowering";
  }

  void takeWorkaroundFromAblation() {
    const auto cure = std::ranges::find_if(found_.ablation,
                                           [&](const Variant& variant) { return bisector_.isCure(variant.verdict); });
    if (found_.workaround.empty() && cure != found_.ablation.end()) found_.workaround = cure->name;
    if (found_.workaround.empty() && !run(withKeyword("disable", "true")).isBug()) found_.workaround = "disable=True";
  }

  Bisector& bisector_;
  const Bisector::Subject& bug_;
  SupervisedTarget& target_;
  Bisection found_;
};

}  // namespace

Bisection climbLadder(Bisector& bisector) { return Climb(bisector).bisect(); }

RunOverrides lowestFailingRung(Bisector& bisector) {
  const Bisector::Subject& bug = bisector.bug;
  const auto hides = [&](const RunOverrides& overrides) { return !bisector.fails(overrides); };
  for (const Rung& rung : kLadder) {
    // A graph gains little from these, but a script may need no operator at all.
    if (bug.script == nullptr || rung.backend.empty() || bug.outcome.stage() == "inductor") break;
    if (!hides(overridesOf(rung))) return overridesOf(rung);
  }
  const bool needsKernels = bug.outcome.stage() == kCompiledStage;
  if (!bug.target.spec().can().stopsEarly || needsKernels) return {};
  std::vector<RunOverrides> rungs;
  for (const Rung& rung : kLadder) {
    if (!rung.stopAfter.empty() && canShow(rung.stopAfter, bug.outcome)) rungs.push_back(overridesOf(rung));
  }
  // An error's own stage says where to begin.
  if (bug.outcome.stage() != "inductor" && !hides(rungs.front())) return rungs.front();
  const auto first = std::partition_point(rungs.begin() + 1, rungs.end(), hides);
  return first == rungs.end() ? RunOverrides{} : *first;
}

}  // namespace tensift
