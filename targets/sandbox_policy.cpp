#include "targets/sandbox_policy.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <boost/algorithm/string/split.hpp>
#include <boost/regex.hpp>
#include <cstring>
#include <mutex>
#include <set>

#include "support/error.h"
#include "support/interrupt.h"
#include "worker/process.h"

namespace tensift {
namespace {

constexpr auto kSystem =
    std::to_array<std::string_view>({"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr", "/opt", "/nix/store", "/proc",
                                     "/sys", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"});

// Where models are downloaded to: a variable, the default below the user's cache, and the part that holds no token.
constexpr auto kModelCaches = std::to_array<std::array<const char*, 3>>({
    {"TORCH_HOME", "torch", ""},
    {"HF_HOME", "huggingface", "hub"},
    {"HF_HOME", "huggingface", "modules"},
    {"HF_HOME", "huggingface", "datasets"},
    {"HF_HUB_CACHE", "huggingface/hub", ""},
});

// Editable packages and the C++ compiler may lie anywhere.
constexpr const char* kListsImportPath = R"(
import importlib.metadata, json, os, shutil, sys, urllib.parse
paths = [sys.prefix, sys.base_prefix, *sys.path[1:]]
for package in importlib.metadata.distributions():
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        paths.append(urllib.parse.unquote(urllib.parse.urlsplit(origin["url"]).path))
if compiler := shutil.which(os.environ.get("CXX", "g++")):
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(compiler)))
    paths += [os.path.join(prefix, name) for name in os.listdir(prefix) if name not in ("share", "state")]
os.write(3, json.dumps(paths).encode() + b"\n")
)";

std::string valueOf(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

bool steersPyTorch(const std::string& name) {
  static const boost::regex kSteers(
      "(PYTHON|TORCH|PYTORCH_|INDUCTOR_|AOT_|ATEN_|TRITON_|CUDA_|CUBLAS_|CUDNN_|NVIDIA_|OMP_|GOMP_|KMP_|MKL_|MKLDNN_|"
      "OPENBLAS_|ONEDNN_|DNNL_|LC_|TENSIFT_|[A-Z]+SAN_OPTIONS).*|PATH|HOME|USER|LOGNAME|LANG|TZ|CC|CXX|CONDA_PREFIX|"
      "VIRTUAL_ENV|LD_LIBRARY_PATH|LD_PRELOAD|XDG_CACHE_HOME|HF_HOME|HF_HUB_CACHE|(HF_HUB|TRANSFORMERS)_OFFLINE");
  static const boost::regex kSecret("TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|(_|API)KEY$");
  return boost::regex_match(name, kSteers) && !boost::regex_search(name, kSecret);
}

std::vector<std::string> variablesFor(const TargetSpec& spec) {
  std::vector<std::string> names = spec.passedVariables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string name(*entry, std::strcspn(*entry, "=")); steersPyTorch(name)) names.push_back(std::move(name));
  }
  return names;
}

const std::vector<fs::path>& importPathOf(const std::string& python) {
  static std::mutex lock;
  static std::map<std::string, std::vector<fs::path>> known;
  const std::scoped_lock guard(lock);
  if (known.contains(python)) return known[python];
  const ScratchFolder folder;
  // As a file, so that no module of the current folder is imported.
  writeFile(folder.path() / "paths.py", kListsImportPath);
  Process process({{python, folder.path() / "paths.py"}, {}, folder.path() / "log"});
  while (!interruptRequested()) {
    const bool hasEnded = process.hasEnded();
    if (const std::optional<Json> paths = process.receive(std::chrono::milliseconds(50))) return known[python] = *paths;
    if (hasEnded) throw InputError(fmt::format("{} does not run as a Python: {}", python, process.death().trace));
  }
  throw Interrupted();
}

std::set<fs::path> homeFolders() {
  std::set<fs::path> homes;
  const passwd* account = getpwuid(getuid());
  for (const std::string& home : {valueOf("HOME"), std::string(account == nullptr ? "" : account->pw_dir)}) {
    std::error_code error;
    if (fs::path real = fs::canonical(home, error); !error) homes.insert(std::move(real));
  }
  return homes;
}

// Landlock grants a folder with all below it, so one that holds a home folder is granted entry by entry.
void addWithoutHiddenFiles(const fs::path& given, const std::set<fs::path>& homes, Confinement& confinement) {
  std::error_code error;
  const fs::path path = fs::canonical(given, error);
  if (error) return;
  const auto liesBelow = [&](const fs::path& home) { return std::ranges::mismatch(path, home).in1 == path.end(); };
  if (std::ranges::none_of(homes, liesBelow)) return confinement.readable.push_back(path);
  confinement.listable.push_back(path);
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const bool isHidden = homes.contains(path) && entry.path().filename().string().starts_with('.');
    if (!isHidden && !entry.is_symlink(error)) addWithoutHiddenFiles(entry, homes, confinement);
  }
}

// Root could read the machine's keys there.
void addPublicSettings(Confinement& confinement) {
  confinement.listable.emplace_back("/etc");
  std::error_code ignored;
  fs::recursive_directory_iterator entry("/etc", fs::directory_options::skip_permission_denied, ignored);
  for (; entry != fs::end(entry); entry.increment(ignored)) {
    const fs::file_status status = entry->symlink_status(ignored);
    const bool isPublic = (status.permissions() & fs::perms::others_read) != fs::perms::none;
    if (!isPublic) entry.disable_recursion_pending();
    if (isPublic && fs::is_regular_file(status)) confinement.readable.push_back(*entry);
  }
}

}  // namespace

void allowFoldersOf(const Script& script, TargetSpec& spec) {
  for (const std::string& folder : {fs::path(script.origin).parent_path().string(), script.directory}) {
    if (std::ranges::count(spec.scriptFolders, folder) == 0) spec.scriptFolders.push_back(folder);
  }
}

Confinement confinementFor(const TargetSpec& spec, const fs::path& scratch) {
  Confinement confinement{scratch, {spec.readablePaths.begin(), spec.readablePaths.end()}, {}, variablesFor(spec)};
  addPublicSettings(confinement);
  std::vector<fs::path> paths = importPathOf(spec.python);
  paths.insert(paths.end(), kSystem.begin(), kSystem.end());
  paths.insert(paths.end(), spec.scriptFolders.begin(), spec.scriptFolders.end());
  // The worker, its libraries, and the kernels that trusted workers have built.
  paths.insert(paths.end(),
               {spec.python, spec.settings.folder, fs::current_path(), ownExecutable().parent_path(),
                cacheFolder() / "inductor", pythonPackageFolder(), ownPython().parent_path().parent_path()});
  for (const char* variable : {"LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_HOME"}) {
    std::vector<std::string> entries;
    boost::split(entries, valueOf(variable), [](char c) { return c == ':'; });
    paths.insert(paths.end(), entries.begin(), entries.end());
  }
  const fs::path cache = valueOf("XDG_CACHE_HOME").empty() ? valueOf("HOME") + "/.cache" : valueOf("XDG_CACHE_HOME");
  for (const auto& [variable, byDefault, part] : kModelCaches)
    paths.push_back((valueOf(variable).empty() ? cache / byDefault : fs::path(valueOf(variable))) / part);
  const std::set<fs::path> homes = homeFolders();
  for (const fs::path& path : paths) addWithoutHiddenFiles(path, homes, confinement);
  return confinement;
}

}  // namespace tensift
