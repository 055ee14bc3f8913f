#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/trim.hpp>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "graph/text/text.h"
#include "support/error.h"
#include "targets/packages.h"
#include "targets/target_kind.h"
#include "worker/sandbox.h"

namespace tensift {
namespace {

constexpr std::string_view kOk = "ok";
constexpr std::string_view kWarning = "warning";
constexpr std::string_view kFailed = "failed";
constexpr double kGigabyte = 1 << 30;
constexpr double kLeastGigabytes = 0.25;

struct Check {
  std::string name;
  std::string_view status;
  std::string detail;
  std::string remedy{};
};

// `look` throws if the check fails. The last line of a traceback names the cause.
Check attempt(const std::string& name, const std::string& remedy, const std::function<std::string()>& look) {
  try {
    return {name, kOk, look()};
  } catch (const std::runtime_error& error) {
    const std::string cause = boost::trim_copy(std::string(error.what()));
    return {name, kFailed, printable(cause.substr(cause.rfind('\n') + 1)), remedy};
  }
}

Check advise(const std::string& name, bool isFine, const std::string& detail, const std::string& remedy) {
  return {name, isFine ? kOk : kWarning, detail, isFine ? "" : remedy};
}

void runSample(SupervisedTarget& target) {
  const Outcome outcome = target.run(parseGraph("tensift-graph 1\ninput x f32[40]\ny = add(x, x)\nreturn y"));
  if (outcome.verdict != Verdict::Ok)
    throw SetupError(fmt::format("x + x gives {}: {}", outcome.label(), outcome.message));
}

Check checkInProcess(const std::string& name) {
  return attempt(name, "delete the cache folder and the build, and run tensift again; or install it again", [&] {
    SupervisedTarget target({name});
    runSample(target);
    return fmt::format("compiles and runs, beside LibTorch {}", target.environment().at("libtorch"));
  });
}

void checkInPython(const Options& options, std::vector<Check>& checks) {
  const auto passes = [&](Check check) { return checks.emplace_back(std::move(check)).status != kFailed; };

  std::optional<SupervisedTarget> target;
  const auto findPyTorch = [&] {
    const std::string versions =
        target.emplace(chooseTargets(options, false).front()).callPython("worker.setup.versions");
    return fmt::format("{}, at {}", versions, target->spec().python);
  };
  if (!passes(attempt("PyTorch", "give --torch VERSION, or --python with an interpreter that can import torch",
                      findPyTorch)))
    return;
  const bool buildsKernels = target->spec().can().buildsKernels;
  const auto findCompiler = [&]() -> std::string { return target->callPython("worker.setup.cpp_compiler"); };
  if (buildsKernels &&
      !passes(attempt("C++ compiler", "install g++ (in a conda environment: gxx), or set CXX", findCompiler)))
    return;
  const auto compile = [&] {
    runSample(*target);
    return fmt::format("compiles and runs with {} on {}", target->spec().settings.backend,
                       target->spec().settings.device);
  };
  if (!passes(attempt("torch.compile", "'tensift run' with the same options prints the whole error", compile)) ||
      !buildsKernels)
    return;
  Environment environment = target->environment();
  checks.push_back(
      advise("vector ISA", environment["vector_isa"] != "none", environment["vector_isa"],
             "Inductor emits scalar code only; give it the g++ of its own environment, and unset ATEN_CPU_CAPABILITY"));
  const std::string& lacks = environment["lacks"];
  checks.push_back(advise("private hooks", lacks.empty(), lacks.empty() ? "all there" : "lacks " + lacks,
                          "plain torch.compile is used, which is slower; a newer tensift may know this release"));
}

Check checkOptional(Options options) {
  options.backend.clear();
  return attempt(options.target, "'tensift run' with this --target prints the whole error", [&] {
    SupervisedTarget target(chooseTargets(options, false).front());
    if (!hasPackages(target.spec())) return fmt::format("installed on the first use of --target {}", options.target);
    runSample(target);
    return std::string("compiles and runs");
  });
}

// The folder need not exist yet.
Check checkDisk(const std::string& name, const fs::path& folder, double ampleGigabytes, std::string_view howToMove) {
  fs::path existing = fs::absolute(folder);
  std::error_code error;
  while (!fs::exists(existing, error) && existing.has_relative_path()) existing = existing.parent_path();
  if (!fs::is_directory(existing, error) || access(existing.c_str(), W_OK) != 0)
    return {name, kFailed, fmt::format("cannot write in {}", existing.string()), std::string(howToMove)};
  const double free = static_cast<double>(fs::space(existing).available) / kGigabyte;
  Check check = advise(name, free >= ampleGigabytes, fmt::format("{:.1f} GB free in {}", free, folder.string()),
                       fmt::format("make room for {:g} GB, or {}", ampleGigabytes, howToMove));
  if (free < kLeastGigabytes) check.status = kFailed;
  return check;
}

std::vector<Check> checkAll(const Options& options) {
  const Workdir workdir(options.workdir);
  const char* temporary = std::getenv("TMPDIR");
  std::vector<Check> checks;
  for (const TargetKind& kind : targetKinds()) {
    Options chosen = options;
    chosen.target = kind.name;
    if (!kind.isDefault) continue;
    if (kind.needsPackages) {
      if (std::ranges::count(checks, kFailed, &Check::status) == 0) checks.push_back(checkOptional(chosen));
    } else if (TargetSpec{chosen.target}.can().runsInPython) {
      checkInPython(chosen, checks);
    } else {
      checks.push_back(checkInProcess(chosen.target));
    }
  }
  checks.push_back(advise("sandbox", canSandbox(), canSandbox() ? "Landlock and seccomp" : "none on this system",
                          "triage needs --no-sandbox here; use Linux 5.13 with Landlock, or a container"));
  checks.push_back(checkDisk("work folder", workdir.root(), 1, "give another --workdir"));
  checks.push_back(checkDisk("temporary folder", temporary != nullptr ? temporary : "/tmp", 2, "set TMPDIR"));
  checks.push_back(checkDisk("cache", cacheFolder(), 5, "set TENSIFT_CACHE"));
  checks.push_back(attempt("store", "use the tensift that wrote it, restore a copy, or give another --workdir", [&] {
    return hasStore(workdir) ? countOf(Store(workdir, Access::Source).bugCount(), "bug") : "none yet";
  }));
  return checks;
}

}  // namespace

int doctorCommand(const Options& options) {
  const std::vector<Check> checks = checkAll(options);
  const bool isOk = std::ranges::count(checks, kFailed, &Check::status) == 0;
  Document rows = Document::array();
  for (const auto& [name, status, detail, remedy] : checks) {
    rows.push_back({{"name", name}, {"status", status}, {"detail", detail}, {"remedy", remedy}});
    if (options.json) continue;
    fmt::print("{:<9}{:<18}{}\n", status, name, detail);
    if (!remedy.empty()) fmt::print("{:<27}To mend it: {}.\n", "", remedy);
  }
  if (options.json) printJson({{"ok", isOk}, {"checks", rows}});
  return isOk ? kDone : kSetupFailed;
}

}  // namespace tensift
