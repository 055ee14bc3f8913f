#include "store/causes.h"

#include <fmt/ranges.h>

#include <functional>
#include <ranges>

#include "graph/ir/edit.h"
#include "graph/ops/catalogue.h"
#include "store/bug_status.h"
#include "store/identity.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

using Words = std::set<std::string>;

constexpr std::string_view kAnyOperator = "bystander";

Words among(Words words, std::initializer_list<std::string_view> wanted) {
  std::erase_if(words, [&](const std::string& word) { return std::ranges::count(wanted, word) == 0; });
  return words;
}

Words edgeValuesOf(const Graph& graph) { return among(conditionsOf(graph), {"empty", "nonfinite"}); }

std::string ownerOf(const Finding& finding) {
  TargetSpec owner = finding.target;
  const std::string stage = finding.bisection.stage.empty() ? finding.outcome.stage() : finding.bisection.stage;
  if (stage == kEagerStage) return stage + owner.settings.device;
  const bool isEarly =
      !dependsOnValues(finding.outcome) ||
      !among({stage}, {"export", "saving", "dynamo", "aot_autograd", "decomposition", "inductor_pass"}).empty();
  if (isEarly && !owner.kind().sharesStagesWith.empty()) owner.name = owner.kind().sharesStagesWith;
  // These come before any backend.
  if (!among({stage}, {"dynamo", "aot_autograd"}).empty() && owner.settings.backend != CompileSettings().backend)
    owner.settings = {.device = owner.settings.device};
  return owner.compiler();
}

std::string roleOf(const Node& node) { return !computes(node) ? "view" : node.mutates() ? "write" : operatorOf(node); }

std::string callOf(const Node& node) {
  return fmt::format("{}/{}{}", operatorOf(node), node.args.size(), flagsOf(node));
}

// Of several in a row that are alike, one is enough.
std::vector<std::string> outlineOf(const std::vector<Node>& nodes, std::string (*describe)(const Node&)) {
  std::vector<std::string> outline;
  std::ranges::transform(nodes, std::back_inserter(outline), describe);
  outline.erase(std::ranges::unique(outline).begin(), outline.end());
  return outline;
}

// The narrower float in which a result must have been computed: it is right to about that dtype's digits, and unlike
// eager's it has no more than the product of two such numbers has.
std::optional<DType> precisionOf(const Outcome& outcome) {
  constexpr double kLastPlaces = 4;
  constexpr int kBitsOfRoundNumber = 3;
  if (!outcome.mismatch || !outcome.mismatch->evidence) return std::nullopt;
  const auto [eager, compiled, exact] = *outcome.mismatch->evidence;
  const auto fits = [](double value, int bits) {
    int exponent = 0;
    return std::fmod(std::ldexp(std::frexp(value, &exponent), bits), 1) == 0;
  };
  for (const DType dtype : {DType::BF16, DType::F32}) {
    const int bits = 2 * info(dtype).precision;
    const double error = std::abs(compiled - exact) / lastPlace(dtype, std::max(1.0, std::abs(compiled)));
    if (fits(compiled, bits) && !fits(eager, bits) && !fits(compiled, kBitsOfRoundNumber) && error <= kLastPlaces)
      return dtype;
  }
  return std::nullopt;
}

bool isEssential(const Node& node) { return computes(node) && operatorOf(node) != kAnyOperator; }

// What passes that move or drop copies make of an operator.
std::string familyOf(const Node& node) {
  const Operator* row = findOperator(node.op);
  if (row == nullptr) return "opaque";
  if (node.mutates()) return "write";
  return row->isPointwise() ? "pointwise" : std::string(row->family);
}

// Writes down one finding's evidence, each kind under a name of its own.
struct Evidence {
  const Finding& finding;
  Words& words;

  bool is(Kind kind) const { return finding.outcome.mismatch && finding.outcome.mismatch->kind == kind; }
  bool isRaised() const {
    const Outcome& outcome = finding.outcome;
    return outcome.failure && !outcome.isDeath() && outcome.verdict != Verdict::Timeout;
  }
  // A wrong value and a wrong gradient are two bugs, unless a narrow cure says otherwise.
  void add(const auto&... parts) const { words.insert(fmt::to_string(std::tuple(is(Kind::Gradient), parts...))); }

  // What goes by the names of the operators, and so holds for a script too.
  void addOfOperators(const std::vector<Node>& nodes) const {
    const Bisection& found = finding.bisection;
    if (nodes.empty()) return;
    if (isRaised()) add("error at", operatorOf(nodes.back()));
    if (!found.cure.starts_with("pass ")) return;
    // A pass that puts an operand in the place of a result does so whatever has made that operand.
    if (is(Kind::Aliasing)) add("replaced", found.cure, familyOf(nodes.back()));
    Words families;
    for (const Node& node : nodes | std::views::filter(isEssential)) families.insert(familyOf(node));
    families.erase("pointwise");
    // One that overlooks a write does so whatever is computed around it.
    if (!among(families, {"write", "indexing", "opaque"}).empty()) add("memory", found.cure, found.enablers, families);
  }

  void addOfGraph(const Graph& graph) const {
    const Outcome& outcome = finding.outcome;
    const std::string& stage = finding.bisection.stage;
    const std::string& cure = finding.bisection.cure;
    const std::vector<Node> nodes = allNodesOf(graph);
    const Words conditions = conditionsOf(graph);
    std::vector<Node> essential = nodes;
    std::erase_if(essential, std::not_fn(isEssential));
    Words operators;
    Words flags;
    for (const Node& node : essential) {
      operators.insert(operatorOf(node));
      flags.merge(flagsOf(node));
    }
    add(outlineOf(nodes, callOf), conditions);
    addOfOperators(graph.nodes);
    // Eager runs each operator by itself, so the others only make its operands.
    if (outcome.stage() == kEagerStage && !essential.empty()) add("eager", operatorOf(essential.back()));
    // Layouts and aliases are kept track of for all views and writes alike, whatever the values.
    if (is(Kind::Aliasing)) add(stage, outlineOf(nodes, roleOf));
    if (is(Kind::Strides)) add(stage, outlineOf(essential, roleOf));
    // The operator only has to save that input for its backward pass.
    if (conditions.contains("overwritten")) add(stage, conditions);
    if (isRaised()) {
      add("error", outlineOf(essential, roleOf));
      // Few kernels have these dtypes, and one gap shows in many operators.
      if (const Words rare = among(conditions, {"float8", "complex"}); !rare.empty()) add("dtype", rare);
    }
    if (hasNarrowCure(finding)) words.insert(fmt::format("{} {} {}", cure, flags, edgeValuesOf(graph)));
    if (cure.starts_with("pass ")) add(cure, operators);
    // A backend that mishandles a write does so through any view, and never sees into a custom operator.
    if (stage == "backend" && graph.mutates()) {
      Words calls;
      for (const Node& node : graph.nodes | std::views::filter(isEssential))
        calls.insert(node.callees().empty() ? operatorOf(node) + fmt::to_string(flagsOf(node)) : operatorOf(node));
      add("write", calls, conditions);
    }
  }
};

Cause withoutKnown(const Finding& finding) {
  Cause cause{finding.target.compiler(), ownerOf(finding), indexOf(finding.outcome), {}, {"the failure"}};
  if (namesItsCause(finding.outcome)) return cause;
  const Evidence evidence{finding, cause.evidence};
  if (const Script* script = finding.program.script()) {
    cause.evidence = {script->source};
    if (!script->uses.empty()) cause.evidence.insert(fmt::format("{} {}", symptomOf(finding.outcome), script->uses));
    cause.constructs = {script->constructs.begin(), script->constructs.end()};
    std::vector<Node> calls;
    calls.reserve(script->operators.size());
    for (const std::string& name : script->operators) calls.push_back({{}, name, {}});
    if (script->constructs.empty()) evidence.addOfOperators(calls);
    return cause;
  }
  cause.evidence.clear();
  if (hasNarrowCure(finding)) cause.narrowCure = finding.bisection.cure;
  if (const std::optional<DType> dtype = precisionOf(finding.outcome)) cause.evidence.emplace(info(*dtype).name);
  evidence.addOfGraph(finding.program.graph());
  if (const std::vector<std::string>& others = finding.bisection.bystanders; !others.empty())
    evidence.addOfGraph(withStandIn(finding.program.graph(), others, std::string(kAnyOperator)));
  return cause;
}

// Spares listing a store most comparisons with known bugs.
bool mayBe(const KnownBug& known, const Finding& finding) {
  const auto isThere = [&](const Node& node) {
    return operatorOf(node) == operatorOf(known.program.graph().nodes.back());
  };
  return !finding.outcome.mismatch || finding.outcome.mismatch->kind > Kind::Gradient ||
         known.program.graph().nodes.empty() || !known.bystanders.empty() ||
         (!known.cure.empty() && known.cure == finding.bisection.cure) ||
         std::ranges::any_of(finding.program.graph().nodes, isThere);
}

}  // namespace

bool computes(const Node& node) { return !onlyViews(node); }

Graph withStandIn(Graph graph, const std::vector<std::string>& operators, const std::string& standIn) {
  for (Node& node : graph.nodes) {
    if (std::ranges::count(operators, operatorOf(node)) == 0 || node.operands().empty()) continue;
    node = {node.results, standIn + (node.mutates() ? "_" : ""), {{"", {Ref{node.operands().front()}}}}};
  }
  removeUnusedDeclarations(graph);
  return graph;
}

bool hasNarrowCure(const Finding& finding) {
  constexpr std::string_view kLowering = "lowering ";
  const std::string& cure = finding.bisection.cure;
  if (!cure.starts_with(kLowering)) return cure.starts_with("decomposition ") || cure.starts_with("pattern ");
  // Leaving a lowering out also keeps its operator from being fused, which cures any bug of a sequence.
  auto nodes = finding.program.graph().nodes | std::views::filter(computes);
  return std::ranges::distance(nodes) == 1 && cure.substr(kLowering.size()).starts_with(operatorOf(nodes.front()));
}

bool contains(const Program& program, const Finding& minimal) {
  const std::vector<Node> nodes = allNodesOf(program.graph());
  const auto isThere = [&](const Node& wanted) {
    return std::ranges::count(minimal.bisection.bystanders, operatorOf(wanted)) > 0 ||
           std::ranges::any_of(nodes, [&](const Node& node) {
             return operatorOf(node) == operatorOf(wanted) && flagsOf(node) == flagsOf(wanted);
           });
  };
  return !minimal.program.graph().nodes.empty() && std::ranges::all_of(allNodesOf(minimal.program.graph()), isThere) &&
         std::ranges::includes(edgeValuesOf(program.graph()), edgeValuesOf(minimal.program.graph()));
}

bool areOne(const Cause& a, const Cause& b) {
  const auto differ = [](const auto& x, const auto& y) { return x != y && x != decltype(x){} && y != decltype(y){}; };
  const auto holds = [](const Words& all, const Words& some) {
    return !some.empty() && std::ranges::includes(all, some);
  };
  // Whoever has listed two known bugs has read them both.
  if ((a.compiler != b.compiler && a.owner != b.owner) || a.symptom != b.symptom ||
      differ(a.narrowCure, b.narrowCure) || differ(a.known, b.known))
    return false;
  return holds(a.constructs, b.constructs) || holds(b.constructs, a.constructs) ||
         std::ranges::any_of(a.evidence, [&](const std::string& one) { return b.evidence.contains(one); });
}

std::vector<const KnownBug*> knownBugsLike(const Finding& finding) {
  const std::string release = releaseIn(finding.environment, finding.target);
  const std::string symptom = symptomOf(finding.outcome);
  const bool hasCommonOnes = finding.target.can().hasKnownBugs;
  std::vector<const KnownBug*> found;
  if (finding.isUnlikeKnown) return found;
  for (const KnownBug& known : knownBugs()) {
    if ((known.target.empty() ? hasCommonOnes : known.target == finding.target.name) &&
        std::ranges::count(known.symptoms, symptom) > 0 && std::ranges::count(known.unaffected, release) == 0)
      found.push_back(&known);
  }
  return found;
}

Finding asFinding(const KnownBug& known, const Finding& like) {
  Outcome outcome = like.outcome;
  if (outcome.mismatch) outcome.mismatch->evidence.reset();
  return {.target = like.target,
          .environment = like.environment,
          .program = known.program,
          .outcome = outcome,
          .reduced = true,
          .bisection = {.stage = like.bisection.stage, .cure = known.cure, .bystanders = known.bystanders}};
}

Cause causeOf(const Finding& finding) {
  const Cause own = withoutKnown(finding);
  Cause cause = own;
  for (const KnownBug* known : knownBugsLike(finding)) {
    const bool isCloser = cause.known == nullptr || known->program.operators() == finding.program.operators();
    if (isCloser && mayBe(*known, finding) && areOne(own, withoutKnown(asFinding(*known, finding))))
      cause.known = known;
  }
  return cause;
}

}  // namespace tensift
