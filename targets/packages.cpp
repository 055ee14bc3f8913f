#include "targets/packages.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "support/error.h"
#include "support/file_lock.h"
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

std::unique_ptr<FileLock> waitForLock(const fs::path& path) {
  while (!interruptRequested()) {
    if (auto held = std::make_unique<FileLock>(path); !held->isTakenByAnother()) return held;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw Interrupted();
}

// Holds the packages until they are whole, and pip's temporary files, which it leaves when it is ended.
class Staging {
 public:
  explicit Staging(fs::path folder) : folder_(std::move(folder)) {
    // A tensift that was killed has left its own.
    fs::remove_all(folder_);
    fs::create_directories(folder_);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  const fs::path& path() const { return folder_; }

 private:
  fs::path folder_;
};

void install(const Lack& lack, const std::string& python) {
  fmt::print(stderr, "tensift: installing {} into {} (once)\n", fmt::join(lack.requirements, " "),
             lack.folder.string());
  const Staging staging(lack.folder.string() + ".partial");
  // Named by the process, since the pip of a tensift that was killed may still be writing.
  const fs::path packages = staging.path() / std::to_string(getpid());
  Launch launch{{ownPython(), "-I", "-m", "pip", "--python", python, "install", "--no-deps", "--no-cache-dir",
                 "--only-binary=:all:", "--target", packages},
                {{"TMPDIR", staging.path()}},
                staging.path() / "log",
                true};
  std::ranges::copy(lack.requirements, std::back_inserter(launch.command));
  Process pip(launch);
  waitFor(pip);
  if (!pip.succeeded()) {
    throw SetupError(fmt::format("could not install {} from PyPI; install that for {} yourself:\n{}",
                                 fmt::join(lack.requirements, " "), python, pip.death().trace));
  }
  fs::rename(packages, lack.folder);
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
  const std::unique_ptr<FileLock> turn = waitForLock(lack.folder.string() + ".lock");
  if (!fs::exists(lack.folder)) install(lack, spec.python);
  return lack.folder;
}

}  // namespace tensift
