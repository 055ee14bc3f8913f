// Triages the known bugs into the store of `--workdir`, each on a release that has it, and counts the entries.
// With `--count N` it triages ten variants of each of N of them instead, with the list of known bugs out of sight.

#include <fmt/ranges.h>

#include "cli/choose.h"
#include "graph/ir/edit.h"
#include "graph/ir/input_rules.h"
#include "store/causes.h"
#include "store/identity.h"
#include "support/random.h"
#include "targets/torch/release.h"
#include "triage/script_triage.h"

namespace tensift {
namespace {

const Command kCommand{"known_entries", "", "", "", {"count", "seed", "target", "workdir"}, nullptr};
constexpr size_t kVariants = 10;

// A repro has no say in which entry a case belongs to, and takes a third of the time.
struct WithoutRepros : WorkerExecutor {
  using WorkerExecutor::WorkerExecutor;
  void prepareReport(Finding& /*finding*/, const std::vector<Finding>& /*earlierForms*/,
                     ReproSetting /*setting*/) override {}
};

class Bench {
 public:
  explicit Bench(const Options& options) : options_(options), store_(Workdir(options.workdir), Access::Write) {}

  void triageAll() {
    std::vector<const KnownBug*> order;
    for (const KnownBug& known : knownBugs()) {
      if (options_.target.empty() || options_.target == targetOf(known)) order.push_back(&known);
    }
    std::ranges::stable_sort(order, {}, [](const KnownBug* known) {
      return std::tuple(known->target, releaseOf(*known), known->program.script() != nullptr);
    });
    fmt::print("| bug | entry | recognised as | its file lacks |\n|---|---|---|---|\n");
    std::vector<Bug> bugs;
    for (const KnownBug* known : order) {
      const std::optional<Bug> bug = triage(findingOf(*known, known->program));
      fmt::print("| {} | {} | {} | {} |\n", known->name, bug ? bug->entry() : "does not fail here",
                 bug && bug->cause.known != nullptr ? bug->cause.known->name : "", bug ? lacksOf(*known, *bug) : "");
      std::fflush(stdout);
      if (bug) bugs.push_back(*bug);
    }
    std::set<std::string> entries;
    for (const Bug& bug : bugs) entries.insert(store_.findById(bug.id).entry());
    fmt::print("\n{} of {} fail here, and are {} entries. Without the list of known bugs, these would be one:\n",
               bugs.size(), order.size(), entries.size());
    for (Bug& bug : bugs) bug.cause.known = nullptr;
    for (size_t a = 0; a < bugs.size(); ++a) {
      for (size_t b = 0; b < a; ++b) {
        if (areOne(bugs[a].cause, bugs[b].cause)) fmt::print("- {} and {}\n", bugs[b].id, bugs[a].id);
      }
    }
  }

  void triageVariants() {
    Random random(options_.seed.value_or(0));
    std::vector<KnownBug> all = knownBugs();
    random.shuffle(all);
    size_t taken = 0;
    std::set<std::string> entries;
    fmt::print("| bug | entries |\n|---|---|\n");
    for (const KnownBug& known : all) {
      if (taken == options_.count) break;
      if (!known.target.empty() || known.program.script() != nullptr || releaseOf(known) != bundledRelease()) continue;
      const std::vector<Finding> variants = variantsOf(known, random);
      if (variants.size() < kVariants) continue;
      ++taken;
      // By turns as a user gives them, and as a campaign meets them.
      const int64_t start = store_.cases(Store::Detail::Light).size();
      std::set<std::string> before;
      for (const Bug& bug : store_.entries()) before.insert(bug.id);
      for (size_t i = 0; i < variants.size(); ++i) {
        Triage queue(store_, std::bind_front(&Bench::executorFor, this));
        i % 3 == 1 ? void(queue.finish(variants[i])) : queue.submit(variants[i]);
        while (queue.advance()) {
        }
      }
      std::vector<std::string> own;
      for (const Bug& bug : store_.entries()) {
        if (!before.contains(bug.id)) own.push_back(fmt::format("{} {}", bug.id, bug.signature));
      }
      fmt::print("| {} ({} cases) | {} |\n", known.name, std::ssize(store_.cases(Store::Detail::Light)) - start,
                 fmt::join(own, "<br>"));
      std::fflush(stdout);
    }
    fmt::print("\n{} variants of each of {} bugs are {} entries.\n", kVariants, taken, store_.entries().size());
  }

 private:
  static std::string targetOf(const KnownBug& known) { return known.target.empty() ? pythonTarget() : known.target; }

  static std::string releaseOf(const KnownBug& known) {
    return std::ranges::count(known.affected, bundledRelease()) > 0 ? bundledRelease() : known.affected.back();
  }

  static std::string lacksOf(const KnownBug& known, const Bug& bug) {
    std::vector<std::string> lines;
    const auto compare = [&](const char* field, const std::vector<std::string>& found,
                             const std::vector<std::string>& listed) {
      if (found != listed && !namesItsCause(bug.outcome))
        lines.push_back(fmt::format("# {}: {}", field, fmt::join(found, " ")));
    };
    compare("cure", {bug.bisection.cure}, {known.cure});
    compare("bystander", bug.bisection.bystanders, known.bystanders);
    if (const Script* script = bug.program.script()) compare("uses", script->uses, known.program.script()->uses);
    return fmt::to_string(fmt::join(lines, "<br>"));
  }

  Executor& executorFor(const TargetSpec& spec) {
    if (!executor_ || Json(executor_->spec()) != Json(spec)) executor_.emplace(spec, 1);
    return *executor_;
  }

  Finding findingOf(const KnownBug& known, Program program) {
    Options options;
    options.target = targetOf(known);
    options.torch = releaseOf(known);
    const Script* script = program.script();
    const TargetSpec spec = script != nullptr ? chooseScriptTarget(options) : chooseTargets(options, false).front();
    // As a user has it, who knows of no constructs.
    if (script != nullptr) program = Script{script->source};
    const Outcome outcome = executorFor(spec).runOne({program}).outcome;
    return {.target = spec, .program = std::move(program), .outcome = outcome};
  }

  std::optional<Bug> triage(Finding finding) {
    if (!finding.outcome.isBug()) return std::nullopt;
    return Triage(store_, std::bind_front(&Bench::executorFor, this)).finish(std::move(finding));
  }

  static void vary(Graph& graph, Random& random) {
    const auto otherDType = [](DType dtype) {
      return dtype == DType::F32   ? DType::F64
             : dtype == DType::I64 ? DType::I32
             : dtype == DType::F16 ? DType::BF16
                                   : dtype;
    };
    const int64_t from = random.between(1, 4);
    const int64_t to = random.between(from + 1, 19);
    const bool changesSizes = random.chance(0.6);
    const bool changesDTypes = random.chance(0.4);
    for (Input& input : graph.inputs) {
      input.seed = random.below(1000);
      if (changesSizes && !input.isNumber) replaceExtent(input, from, to);
      if (changesDTypes && !input.isNumber) input.type.dtype = otherDType(input.type.dtype);
    }
    const auto pointwise = [&](const std::string& result, const std::string& operand) {
      return Node{
          {result}, random.oneOf({"neg", "abs", "relu", "clone", "tanh", "sin", "exp"}), {{"", {Ref{operand}}}}};
    };
    if (!graph.inputs.empty() && random.chance(0.5)) {
      const std::string input = random.pick(graph.inputs).name;
      replaceUses(graph, input, "before");
      graph.nodes.insert(graph.nodes.begin(), pointwise("before", input));
    }
    if (random.chance(0.5)) graph.nodes.push_back(pointwise("after", std::exchange(graph.outputs.back(), "after")));
    if (random.chance(0.5)) {
      graph.inputs.push_back({"other", {DType::F32, {random.between(1, 9)}}, 1});
      graph.nodes.push_back(pointwise("beside", "other"));
      graph.outputs.emplace_back("beside");
    }
  }

  // Those that fail as the bug does.
  std::vector<Finding> variantsOf(const KnownBug& known, Random& random) {
    const Outcome original = findingOf(known, known.program).outcome;
    std::vector<Finding> variants;
    for (size_t tries = 0; original.isBug() && tries < 4 * kVariants && variants.size() < kVariants; ++tries) {
      Graph graph = known.program.graph();
      vary(graph, random);
      if (std::ranges::any_of(graph.inputs,
                              [&](const Input& one) { return !findInputFault(one, graph.inputs).empty(); }))
        continue;
      Finding variant = findingOf(known, graph);
      variant.isUnlikeKnown = true;
      if (isSameFailure(variant.outcome, original)) variants.push_back(std::move(variant));
    }
    return variants;
  }

  Options options_;
  Store store_;
  std::optional<WithoutRepros> executor_;
};

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  tensift::Bench bench(tensift::parseOptions(tensift::kCommand, arguments));
  std::ranges::count(arguments, "--count") > 0 ? bench.triageVariants() : bench.triageAll();
}
