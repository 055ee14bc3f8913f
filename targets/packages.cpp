#include "targets/packages.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <mutex>

#include "support/error.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "targets/target_kind.h"
#include "worker/process.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

std::mutex lock;

struct Lack {
  std::vector<std::string> requirements;
  fs::path folder;
};

// Its only message, if it sends one before it ends.
std::optional<Json> waitFor(Process& process) {
  for (bool hasEnded = false; !hasEnded;) {
    if (interruptRequested()) throw Interrupted();
    hasEnded = process.hasEnded();
    if (std::optional<Json> message = process.receive(std::chrono::milliseconds(50))) return message;
  }
  return std::nullopt;
}

const Lack& lackOf(const TargetSpec& spec) {
  static std::map<std::pair<std::string, std::string>, Lack> known;
  const std::pair key(spec.name, spec.python);
  if (known.contains(key) || !spec.kind().needsPackages) return known[key];
  const ScratchFolder scratch;
  Launch launch{pythonCommand(spec.python, "packages"), {}, scratch.path() / "log"};
  launch.command.push_back(spec.name);
  Process process(launch);
  const std::optional<Json> answer = waitFor(process);
  if (!answer) throw InputError(fmt::format("{} does not run as a Python: {}", spec.python, process.death().trace));
  const std::string name = fmt::format("{}-{:08x}", spec.name, stableHash(answer->dump()) >> 32U);
  return known[key] = {answer->at("missing"), answer->at("missing").empty() ? "" : cacheFolder() / "packages" / name};
}

}  // namespace

bool hasPackages(const TargetSpec& spec) {
  const std::scoped_lock guard(lock);
  const Lack& lack = lackOf(spec);
  return lack.folder.empty() || fs::exists(lack.folder);
}

fs::path installPackages(const TargetSpec& spec) {
  const std::scoped_lock guard(lock);
  const Lack& lack = lackOf(spec);
  if (lack.folder.empty() || fs::exists(lack.folder)) return lack.folder;
  fmt::print(stderr, "tensift: installing {} into {} (once)\n", fmt::join(lack.requirements, " "),
             lack.folder.string());
  // Under another name until it is whole, so that neither an interrupt nor a second tensift can spoil it.
  const fs::path staging = fmt::format("{}.{}", lack.folder.string(), getpid());
  const ScratchFolder scratch;
  Launch launch{{ownPython(), "-I", "-m", "pip", "--python", spec.python, "install", "--no-deps", "--no-cache-dir",
                 "--only-binary=:all:", "--target", staging},
                {},
                scratch.path() / "log",
                true};
  std::ranges::copy(lack.requirements, std::back_inserter(launch.command));
  Process pip(launch);
  waitFor(pip);
  std::error_code ignored;
  if (pip.succeeded()) fs::rename(staging, lack.folder, ignored);
  fs::remove_all(staging, ignored);
  if (fs::exists(lack.folder)) return lack.folder;
  throw SetupError(fmt::format("could not install {} from PyPI; install that for {} yourself:\n{}",
                               fmt::join(lack.requirements, " "), spec.python, pip.death().trace));
}

}  // namespace tensift
