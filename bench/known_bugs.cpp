// Runs the known bugs on one PyTorch, and says where their files tell another story. It takes `--torch` or `--python`.

#include <fmt/format.h>

#include "capture/capture.h"
#include "cli/choose.h"
#include "cli/options.h"
#include "corpus/known.h"
#include "store/identity.h"

namespace tensift {
namespace {

const Command kCommand{"known_bugs", "", "", "", {"torch", "python"}, nullptr};

void check(Options options) {
  std::map<std::string, SupervisedTarget> targets;
  const auto targetOf = [&](const KnownBug& known) -> SupervisedTarget& {
    options.target = known.target.empty() ? pythonTarget() : known.target;
    return targets.try_emplace(options.target, chooseTargets(options, false).front()).first->second;
  };
  const std::string version = targetOf({}).environment().at("torch");
  const std::string release = version.substr(0, version.find('+'));
  fmt::print("| bug | on {} | its file |\n|---|---|---|\n", release);
  for (const KnownBug& known : knownBugs()) {
    const Outcome outcome = known.program.script() != nullptr
                                ? runScript(targetOf(known), *known.program.script()).outcome
                                : targetOf(known).run(known.program.graph());
    const std::string symptom = symptomOf(outcome);
    const bool isListed = std::ranges::count(outcome.isBug() ? known.affected : known.unaffected, release) > 0;
    const bool isRecognised = !outcome.isBug() || std::ranges::count(known.symptoms, symptom) > 0;
    fmt::print("| {} | {}: {} | {} |\n", known.name, outcome.label(), outcome.message,
               !isRecognised ? "lacks the symptom " + symptom
               : isListed    ? "agrees"
                             : "does not say so");
  }
}

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) { tensift::check(tensift::parseOptions(tensift::kCommand, {argv + 1, argv + argc})); }
