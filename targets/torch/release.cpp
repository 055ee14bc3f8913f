#include "targets/torch/release.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/split.hpp>
#include <regex>

#include "support/embedded.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/release.h"
#include "support/user_file.h"
#include "worker/process.h"
#include "worker/python_tools.h"

namespace tensift {

std::string bundledRelease() { return TENSIFT_TORCH_VERSION; }

void checkReleaseName(const std::string& release) {
  if (!std::regex_match(release, std::regex(R"(\d+\.\d+(\.\d+)?)"))) {
    throw InputError(fmt::format("'{}' is not a PyTorch release such as 2.9.1", release));
  }
}

std::string fullRelease(const std::string& release) {
  if (bundledRelease().starts_with(release + ".")) return bundledRelease();
  std::string newest = release;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cacheFolder(), ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with("torch-" + release + ".") || !fs::exists(entry.path() / ".ready", ignored)) continue;
    const std::string installed = name.substr(name.find('-') + 1);
    if (!isOlderRelease(installed, newest)) newest = installed;
  }
  return newest;
}

std::string pythonForRelease(const std::string& release) {
  checkReleaseName(release);
  if (release == bundledRelease()) return ownPython();
  const fs::path prefix = cacheFolder() / ("torch-" + release);
  if (!fs::exists(prefix / ".ready")) {
    Process installer({{"bash", "-c", std::string(embeddedFiles().at("scripts/conda-env")), "conda-env", prefix,
                        fmt::format("pytorch={}=cpu*", release), "numpy", "gxx", "--else", "python=3.13", "pip", "gxx",
                        "pip:numpy", "pip:torch==" + release},
                       {},
                       {},
                       true});
    while (!installer.hasEnded() && !interruptRequested()) installer.receive(std::chrono::milliseconds(100));
    // The script removes a half-made environment when it is asked to end.
    installer.askToEnd();
    while (!installer.hasEnded()) installer.receive(std::chrono::milliseconds(100));
    if (interruptRequested()) throw Interrupted();
    if (!installer.succeeded()) {
      throw SetupError(
          fmt::format("could not install PyTorch {} from conda-forge or PyPI (the cause is above); --python PATH takes "
                      "a build of your own",
                      release));
    }
  }
  return prefix / "bin" / "python";
}

std::string patchedPython(const std::string& python, const std::string& file) {
  constexpr size_t kMaxMegabytes = 16;
  const Json arguments{
      {"python", python}, {"diff", readUserFile(file, kMaxMegabytes)}, {"cache", cacheFolder() / "patched"}};
  try {
    return callPythonTool("patching.overlay.interpreter_with", arguments);
  } catch (const InputError& error) {
    throw InputError(fmt::format("--patch {}: {}", file, error.what()));
  }
}

std::string findPython(const std::string& given) {
  std::vector<std::string> folders{""};
  if (const char* path = std::getenv("PATH"); path != nullptr && given.find('/') == std::string::npos) {
    boost::split(folders, path, [](char c) { return c == ':'; });
  }
  for (const fs::path folder : folders) {
    // Links stay as they are: a virtual environment's interpreter is one.
    const fs::path candidate = fs::absolute(folder / given);
    if (fs::is_regular_file(candidate) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  throw InputError(fmt::format("--python {}: there is no such program", given));
}

}  // namespace tensift
