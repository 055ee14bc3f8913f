#include "targets/torch/interpreter.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "outcome/json.h"
#include "outcome/signature.h"
#include "support/error.h"
#include "support/text.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

constexpr std::chrono::minutes kStartLimit(15);
constexpr uintmax_t kHeaderCacheBytes = 1U << 30U;

// The same files under another name, where new ones can be added.
void linkTree(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  // Another worker may be at work there.
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(from, ignored)) {
    const std::string name = entry.path().filename();
    if (name == "locks" || name.starts_with("tmp")) continue;
    if (entry.is_directory(ignored)) {
      linkTree(entry, to / name);
    } else {
      fs::create_symlink(entry, to / name, ignored);
    }
  }
}

// What a killed g++ or Python has left in its temporary folder.
void sweepLeftovers(const fs::path& folder) {
  constexpr std::chrono::hours kLongestUse(6);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const bool isOld = entry.last_write_time(ignored) < fs::file_time_type::clock::now() - kLongestUse;
    if (isOld && (name.starts_with("tmp") || name.starts_with("cc"))) fs::remove_all(entry, ignored);
  }
}

}  // namespace

TorchInterpreter::TorchInterpreter(TargetSpec spec, const fs::path& scratch)
    : spec_(std::move(spec)),
      folder_(scratch / "python"),
      programFolder_(scratch / "program"),
      lasting_(spec_.isSandboxed ? folder_ / "lasting" : spec_.lastingCache()) {}

void TorchInterpreter::tidyCaches() const {
  if (!spec_.isSandboxed) trimHeaders(lasting_.parent_path(), kHeaderCacheBytes);
  fs::remove_all(folder_ / "kernels");
  linkTree(lasting_ / "warm-up", folder_ / "kernels");
}

void TorchInterpreter::launch() {
  fs::remove_all(folder_);
  // A stranger's code may read what trusted workers load, and not write it.
  if (spec_.isSandboxed) {
    linkedHeaders_.emplace(spec_.lastingCache());
    linkTree(spec_.lastingCache(), lasting_);
  }
  fs::create_directories(lasting_);
  sweepLeftovers(lasting_);
  tidyCaches();
  const char* path = std::getenv("PATH");
  std::map<std::string, std::string> environment =
      keepingUsers({{"TORCHINDUCTOR_FX_GRAPH_CACHE", "0"}, {"TORCHINDUCTOR_AUTOGRAD_CACHE", "0"}});
  environment.insert(
      // Without its environment's own g++ on PATH, Inductor may silently emit scalar code.
      {{"PATH", fmt::format("{}:{}", fs::path(spec_.python).parent_path().string(), path == nullptr ? "" : path)},
       {"TMPDIR", lasting_},
       {"TENSIFT_PROGRAM_FOLDER", programFolder_},
       {"TORCHINDUCTOR_CACHE_DIR", lasting_ / "warm-up"},
       {"TRITON_CACHE_DIR", lasting_ / "warm-up" / "triton"},
       {"TORCHINDUCTOR_COMPILE_THREADS", "1"},
       // Or a mere look for a GPU would rule out a fork.
       {"PYTORCH_NVML_BASED_CUDA_CHECK", "1"},
       {"PYTHONHASHSEED", "0"}});
  if (const fs::path clang = ownPython().parent_path() / "clang++"; fs::exists(clang))
    environment["TENSIFT_CLANG"] = clang;
  if (spec_.can().simulatesGpu) environment["TENSIFT_SIMULATES_GPU"] = "1";
  std::vector<std::string> command = pythonCommand(spec_.python, "worker.main");
  command.push_back(folder_);
  process_ = std::make_unique<Process>(Launch{command, environment, folder_ / "python.log"});
  greeting_ = nullptr;
}

const Json& TorchInterpreter::warmUp() {
  if (process_ && !greeting_.is_null()) return greeting_;
  greeting_ = callOrThrow({{"backend", spec_.settings.backend},
                           {"backend_options", spec_.settings.options},
                           {"device", spec_.settings.device},
                           {"imports", spec_.settings.imports},
                           {"folder", spec_.settings.folder},
                           {"deploys", spec_.can().isDeployed},
                           {"coverage", focus_.has_value()},
                           {"focus", focus_.value_or(std::vector<std::string>())},
                           {"cache", folder_ / "kernels"}});
  Json& contract = greeting_.at("contract");
  if (const std::optional<DType> noticed = precisionShownBy(greeting_.at("errors_of_probes"))) {
    contract["precision"] = greeting_["noticed"] = info(*noticed).torchName;
  }
  if (contract.contains("precision")) greeting_["environment"]["precision"] = contract["precision"];
  return greeting_;
}

std::string TorchInterpreter::notice() const {
  if (greeting_.is_null()) return "";
  if (greeting_.contains("noticed")) {
    return fmt::format(
        "this backend computes wider floats with the precision of {}, and is judged by that; a \"precision\" in its "
        "TENSIFT says otherwise",
        greeting_["noticed"].get<std::string>());
  }
  const std::string lacking = greeting_.at("environment").value("lacks", "");
  if (lacking.empty()) return "";
  return fmt::format("this PyTorch lacks {}, so every program goes through plain torch.compile, which is slower",
                     lacking);
}

std::optional<Json> TorchInterpreter::exchange(const Json& request, std::chrono::steady_clock::time_point deadline) {
  if (!process_) launch();
  process_->channel().send(request);
  while (true) {
    const bool isOver = process_->hasEnded() || std::chrono::steady_clock::now() > deadline;
    std::optional<Json> reply = process_->receive(std::chrono::milliseconds(100));
    if (reply && reply->contains("refusal")) throw InputError(reply->at("refusal").get<std::string>());
    if (reply && reply->contains("broken")) throw SetupError(reply->at("broken").get<std::string>());
    if (reply && reply->contains("died")) {
      deathOfFork_ = reply->at("died").get<Failure>();
      process_->channel().send({{"revive", true}});
      return std::nullopt;
    }
    if (reply || isOver) return reply;
  }
}

// The supervisor watches for a hang.
std::optional<Json> TorchInterpreter::ask(const Json& request) {
  return exchange(request, std::chrono::steady_clock::time_point::max());
}

Json TorchInterpreter::callOrThrow(const Json& request) {
  if (auto reply = exchange(request, std::chrono::steady_clock::now() + kStartLimit)) return *reply;
  const std::string cause = deathOfFork_ || process_->hasEnded() ? takeDeath().trace : "it does not answer";
  throw SetupError(fmt::format("{} cannot run torch.compile:\n{}", spec_.python, cause));
}

Json TorchInterpreter::call(std::string_view function, const Json& arguments) {
  if (auto reply = ask({{"function", function}, {"arguments", arguments}})) return std::move(reply->at("result"));
  throw SetupError(fmt::format("{} failed in {}:\n{}", spec_.python, function, takeDeath().trace));
}

void TorchInterpreter::ruleOutSetUp(const Outcome& outcome) {
  // What building, writing or loading a kernel raises.
  constexpr auto kErrors = std::to_array<std::string_view>(
      {"CppCompileError", "InvalidCxxCompiler", "OSError", "FileNotFoundError", "ImportError", "ValueError", "SIGBUS"});
  if (outcome.verdict != Verdict::Crash) return;
  const Failure& failure = *outcome.failure;
  for (const int error : {ENOSPC, EDQUOT}) {
    if ((failure.message + failure.trace).find(std::strerror(error)) != std::string::npos)
      throw SetupError(fmt::format("{} in {}; make room, or set TMPDIR", std::strerror(error), folder_.string()));
  }
  if (spec_.name == "onnx" && provedErrors_.insert(spec_.name).second) {
    const std::string fault = call("worker.setup.fault_of_onnx");
    if (!fault.empty()) throw SetupError(fmt::format("{}; upgrade them for {}", fault, spec_.python));
  }
  if (!spec_.can().buildsKernels || std::ranges::count(kErrors, failure.type) == 0) return;
  requireRoom(folder_);
  // An error that has come up beside a sound toolchain is a bug the next time too.
  if (provedErrors_.contains(failureKey(outcome))) return;
  warmUp();
  call("worker.setup.prove_toolchain", {{"device", spec_.settings.device}});
  provedErrors_.insert(failureKey(outcome));
}

Failure TorchInterpreter::takeDeath() {
  return deathOfFork_ ? std::exchange(deathOfFork_, std::nullopt).value() : std::exchange(process_, nullptr)->death();
}

void TorchInterpreter::refresh() {
  if (!process_) return;
  ask({{"do", "retire"}});
  takeDeath();
  tidyCaches();
}

const fs::path& TorchInterpreter::newProgramFolder() const {
  fs::remove_all(programFolder_);
  fs::create_directories(programFolder_);
  return programFolder_;
}

}  // namespace tensift
