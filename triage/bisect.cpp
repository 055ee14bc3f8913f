#include "triage/bisect.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "capture/capture.h"
#include "compiler/context.h"
#include "graph/catalogue.h"
#include "graph/python.h"
#include "graph/text.h"
#include "support/release.h"
#include "targets/torch_release.h"

namespace tensift {
namespace {

constexpr size_t kMaxStepsAtFullDepth = 12;

struct Rung {
  std::string_view stage;
  // One of these two.
  std::string_view backend;
  std::string_view depth;
  // The family of steps in which to look for the culprit.
  std::string_view steps;
};

// Each does all that the one before it does.
constexpr auto kLadder = std::to_array<Rung>({
    {"dynamo", "eager", "", ""},
    {"aot_autograd", "aot_eager", "", ""},
    {"decomposition", "", kDecompositionDepth, "decomposition "},
    {"inductor_pass", "", kPassesDepth, "pass "},
    {"lowering", "", kLoweringDepth, "lowering "},
    {"scheduling", "", kSchedulingDepth, ""},
    {"generated_code", "", kCodegenDepth, ""},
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

Probe withKeyword(std::string_view keyword, std::string_view json) {
  return {.keywords = fmt::format(R"({{"{}": {}}})", keyword, json)};
}

Probe probeOf(const Rung& rung) {
  return rung.depth.empty() ? withKeyword("backend", fmt::format("{:?}", rung.backend))
                            : Probe{std::string(rung.depth)};
}

// For the values in the tables above, of which only the booleans are spelled differently.
std::string inPython(std::string_view json) {
  std::string python(json);
  python[0] = static_cast<char>(std::toupper(python[0]));
  return python;
}

// Short of full depth an FX graph runs, which shows what Inductor's passes did to values but no later step.
bool canShow(std::string_view depth, const Outcome& outcome) {
  return outcome.failure || depth == kDecompositionDepth || depth == kPassesDepth;
}

class Bisector {
 public:
  Bisector(SupervisedTarget& target, const Bug& bug) : target_(target), bug_(bug) {}

  Bisection bisect() {
    if (bug_.outcome.stage() == kEagerStage) return {std::string(kEagerStage)};
    if (!bug_.target.isTorch()) return bisectBuiltin();
    // Each try of a hang takes its whole limit.
    const bool isCheap = bug_.outcome.verdict != Verdict::Timeout;
    const Capture script =
        bug_.script ? runScript(target_, *bug_.script, {}, GraphsWanted::None, {bug_.outcome}) : Capture{};
    const std::string backend = (bug_.script ? script.settings : bug_.target.settings).backend;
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
  const Outcome& run(const Probe& probe) {
    const auto [entry, isNew] =
        outcomes_.try_emplace(probe.depth + "\n" + probe.without + "\n" + probe.keywords + probe.setup);
    if (isNew) entry->second = runUntilItFails(target_, bug_, probe);
    return entry->second;
  }

  bool fails(const Probe& probe) { return isSameFailure(run(probe), bug_.outcome); }

  bool isCure(Verdict verdict) const {
    return bug_.outcome.eagerRejects ? verdict == Verdict::Invalid : verdict == Verdict::Ok;
  }
  bool cures(const Probe& probe) { return isCure(run(probe).verdict); }

  Bisection bisectBuiltin() {
    Probe probe = cheapestProbe(target_, bug_);
    const Outcome& outcome = fails(probe) ? run(probe) : bug_.outcome;
    found_ = {outcome.stage(), outcome.blame ? outcome.blame->rewrite : ""};
    // Each try of these costs a worker.
    if (outcome.isDeath() || outcome.verdict == Verdict::Timeout) return found_;
    found_.ablation.push_back({"as in the repro", outcome.verdict, true});
    for (const std::string_view pass : compiler::optionalPasses()) {
      probe.without = pass;
      found_.ablation.push_back({"--without " + probe.without, run(probe).verdict, fails(probe)});
      if (pass == found_.stage && cures(probe)) found_.workaround = found_.ablation.back().name;
    }
    return found_;
  }

  void ablate(bool isCheap, const std::string& backend) {
    const bool isInductor = backend == CompileSettings().backend;
    found_.ablation.push_back({"as in the repro", bug_.outcome.verdict, true});
    for (const auto& [keyword, json] : kAblation) {
      if (keyword != "backend" && (!isCheap || !isInductor)) continue;
      if (!isInductor && json != R"("eager")" && (json != R"("aot_eager")" || backend == "eager")) continue;
      const Probe probe = withKeyword(keyword, json);
      found_.ablation.push_back({fmt::format("{}={}", keyword, inPython(json)), run(probe).verdict, fails(probe)});
    }
  }

  std::string culpritAmong(const std::vector<std::string>& steps, std::string_view family, Probe probe, size_t limit) {
    for (const std::string& step : steps) {
      if (!step.starts_with(family) || limit == 0) continue;
      --limit;
      probe.without = step;
      if (cures(probe)) return step.substr(family.size());
    }
    return "";
  }

  std::string passAtFault(const Probe& probe, size_t limit) {
    constexpr std::string_view kPattern = "pattern ";
    const std::vector<std::string>& steps = run({std::string(kPassesDepth)}).steps;
    if (std::string pattern = culpritAmong(steps, kPattern, probe, limit); !pattern.empty()) return pattern;
    std::string pass = culpritAmong(steps, "pass ", probe, limit);
    // A pass is told of after its patterns. Where one is left out, a sibling with the same fault may take its place.
    const auto told = std::ranges::find(steps, "pass " + pass);
    const bool isOfPatterns = told != steps.end() && told != steps.begin() && std::prev(told)->starts_with(kPattern);
    return isOfPatterns ? std::prev(told)->substr(kPattern.size()) : pass;
  }

  void climb() {
    for (const Rung& rung : kLadder) {
      if (!rung.depth.empty() && target_.environment().contains("lacks")) {
        found_.stage = "inductor";
        return;
      }
      const Probe probe = probeOf(rung);
      if ((!rung.depth.empty() && !canShow(rung.depth, bug_.outcome)) || !fails(probe)) continue;
      found_.stage = rung.stage;
      if (rung.depth == kPassesDepth) {
        found_.culprit = passAtFault(probe, SIZE_MAX);
      } else if (!rung.steps.empty()) {
        found_.culprit = culpritAmong(run(probe).steps, rung.steps, probe, SIZE_MAX);
      }
      return;
    }
  }

  // Any backend gets its graph from Dynamo, and most are built on AOTAutograd.
  void blameBackend(const std::string& backend) {
    const bool isDynamo = fails(probeOf(kLadder[0]));
    const bool isAot = !isDynamo && (backend.starts_with("aot_") || fails(probeOf(kLadder[1])));
    found_.stage = isDynamo ? "dynamo" : isAot ? "aot_autograd" : "backend";
  }

  std::string defaultOf(const std::string& setting) {
    const Json value = target_.callPython("services.default_of", {{"setting", setting}});
    return value.is_null() ? "" : value.get<std::string>();
  }

  // The best workaround takes back what the program itself has asked for.
  void findCausingSetting(const Capture& script) {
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
    Bug plainer = bug_;
    if (std::erase_if(plainer.graph.options, [&](const NamedArg& own) { return own.keyword == option; }) > 0)
      return isCure(runUntilItFails(target_, plainer).verdict);
    const Json json = Json::parse(value == "None" ? "null" : boost::to_lower_copy(value), nullptr, false);
    return !json.is_discarded() && cures(withKeyword("options", Json{{option, json}}.dump()));
  }

  // A pass can leave a graph that eager runs right, and that is wrong as soon as its operators are fused.
  void blamePass() {
    const bool isOpen = found_.stage.empty() || (found_.stage == "inductor_pass" && found_.culprit.empty());
    if (!isOpen || bug_.outcome.failure) return;
    found_.culprit = passAtFault({}, kMaxStepsAtFullDepth);
    if (!found_.culprit.empty()) found_.stage = "inductor_pass";
  }

  void findRemedy() {
    if (!found_.stage.empty() && !found_.workaround.empty()) return;
    if (found_.stage == "dynamo" || found_.stage == "aot_autograd" || found_.stage == "decomposition") return;
    const std::string text = bug_.script ? bug_.script->source : printGraph(bug_.graph);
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
      found_.culprit = culpritAmong(run({std::string(kLoweringDepth)}).steps, "lowering ", {}, kMaxStepsAtFullDepth);
    }
    found_.stage = found_.culprit.empty() ? "generated_code" : "lowering";
  }

  void takeWorkaroundFromAblation() {
    const auto cure =
        std::ranges::find_if(found_.ablation, [&](const Variant& variant) { return isCure(variant.verdict); });
    if (found_.workaround.empty() && cure != found_.ablation.end()) found_.workaround = cure->name;
    if (found_.workaround.empty() && !run(withKeyword("disable", "true")).isBug()) found_.workaround = "disable=True";
  }

  SupervisedTarget& target_;
  const Bug& bug_;
  std::map<std::string, Outcome> outcomes_;
  Bisection found_;
};

// With two unlike stand-ins, since a rewrite may hold for a few related operators.
std::vector<std::string> bystandersIn(SupervisedTarget& target, const Bug& bug) {
  constexpr size_t kMaxOperators = 6;
  const std::vector<Node>& nodes = bug.graph.nodes;
  std::vector<std::string> names;
  if (!bug.outcome.mismatch || !needsCulprit(bug.outcome) || nodes.size() < 2 || nodes.size() > kMaxOperators)
    return names;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Operator* row = findOperator(nodes[i].op);
    if (row == nullptr || !row->isPointwise() || nodes[i].results.size() != 1 || nodes[i].operands().size() != 1)
      continue;
    const auto failsWith = [&](std::string op) {
      Bug other = bug;
      op += nodes[i].mutates() ? "_" : "";
      other.graph.nodes[i] = {nodes[i].results, op, {{"", {Ref{nodes[i].operands().front()}}}}};
      return op == nodes[i].op || isSameFailure(runUntilItFails(target, other), bug.outcome);
    };
    if (failsWith("neg") && failsWith("cos")) names.push_back(nodes[i].op);
  }
  return names;
}

}  // namespace

Outcome runBug(SupervisedTarget& target, const Bug& bug, Probe probe) {
  probe.forks = bug.outcome.isDeath();
  probe.isHasty = true;
  try {
    if (!bug.script) return target.run(bug.graph, probe);
    const Trial trial{probe.changesCompiler() ? std::optional(bug.outcome) : std::nullopt};
    return runScript(target, *bug.script, probe, GraphsWanted::None, trial).outcome;
  } catch (const InputError& error) {
    return {Verdict::Invalid, error.what()};
  }
}

Outcome runUntilItFails(SupervisedTarget& target, const Bug& bug, const Probe& probe) {
  Outcome outcome;
  for (int attempt = 0; attempt < bug.tries() && !outcome.isBug(); ++attempt) outcome = runBug(target, bug, probe);
  return outcome;
}

bool isSameAcrossReleases(const Outcome& outcome, const Outcome& earlier) {
  const bool isKin = outcome.failure && earlier.failure && outcome.isBug() &&
                     outcome.failure->type == earlier.failure->type && outcome.stage() == earlier.stage();
  return isKin || isSameFailure(outcome, earlier);
}

Probe cheapestProbe(SupervisedTarget& target, const Bug& bug) {
  const auto hides = [&](const Probe& probe) { return !isSameFailure(runBug(target, bug, probe), bug.outcome); };
  if (!bug.target.isTorch()) {
    for (const std::string_view backend : {kInterpreterBackend, kJitBackend}) {
      if (!hides({std::string(backend)})) return {std::string(backend)};
    }
  }
  for (const Rung& rung : kLadder) {
    // A graph gains little from these, but a script may need no operator at all.
    if (!bug.script || rung.backend.empty() || bug.outcome.stage() == "inductor") break;
    if (!hides(probeOf(rung))) return probeOf(rung);
  }
  const bool needsKernels = bug.outcome.stage() == kCompiledStage;
  if (!bug.target.usesInductor() || needsKernels) return {};
  std::vector<Probe> probes;
  for (const Rung& rung : kLadder) {
    if (!rung.depth.empty() && canShow(rung.depth, bug.outcome)) probes.push_back({std::string(rung.depth)});
  }
  // An error's own stage says where to begin.
  if (bug.outcome.stage() != "inductor" && !hides(probes.front())) return probes.front();
  const auto first = std::partition_point(probes.begin() + 1, probes.end(), hides);
  return first == probes.end() ? Probe{} : *first;
}

Bisection bisect(SupervisedTarget& target, const Bug& bug) {
  Bisection found = Bisector(target, bug).bisect();
  found.bystanders = bystandersIn(target, bug);
  return found;
}

TargetSpec onRelease(TargetSpec spec, const std::string& release) {
  spec.release = release;
  spec.python = pythonForRelease(release);
  return spec;
}

std::vector<Variant> inOrder(std::vector<std::string> releases) {
  std::ranges::transform(releases, releases.begin(), fullRelease);
  std::ranges::stable_sort(releases, isOlderRelease);
  std::vector<Variant> variants;
  variants.reserve(releases.size());
  for (std::string& release : releases) variants.push_back({std::move(release)});
  return variants;
}

std::vector<Variant> tryReleases(const Bug& bug, const std::vector<std::string>& releases,
                                 const std::function<void(const std::string&)>& announce) {
  std::vector<Variant> variants = inOrder(releases);
  for (Variant& variant : variants) {
    announce(variant.name);
    SupervisedTarget target(onRelease(bug.target, variant.name));
    target.environment();
    const Outcome outcome = runUntilItFails(target, bug);
    variant.verdict = outcome.verdict;
    variant.failsAlike = isSameAcrossReleases(outcome, bug.outcome);
  }
  return variants;
}

}  // namespace tensift
