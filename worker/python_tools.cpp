#include "worker/python_tools.h"

#include <fmt/format.h>
#include "support/error.h"
#include "support/interrupt.h"
#include "worker/process.h"

namespace tensift {
namespace {

struct Tools {
  static Launch launchIn(const fs::path& folder) {
    Launch launch{pythonCommand(ownPython(), "tools"), {}, folder / "tools.log", true};
    // The user's PYTHONPATH is meant for the interpreter under test.
    launch.command.insert(launch.command.begin() + 1, "-I");
    return launch;
  }

  ScratchFolder scratch;
  Process process{launchIn(scratch.path())};
};

}  // namespace

std::vector<std::string> pythonCommand(const std::string& python, std::string_view module) {
  return {python, pythonPackageFolder() / "tensift" / "__main__.py", std::string(module)};
}

Json callPythonTool(std::string_view function, const Json& arguments) {
  // A process ends with the thread that made it.
  thread_local std::unique_ptr<Tools> idle;
  std::unique_ptr<Tools> tools = idle ? std::move(idle) : std::make_unique<Tools>();
  tools->process.channel().send({{"function", function}, {"arguments", arguments}});
  while (!interruptRequested()) {
    const bool hasEnded = tools->process.hasEnded();
    if (std::optional<Json> reply = tools->process.receive(std::chrono::milliseconds(50))) {
      idle = std::move(tools);
      if (reply->contains("refusal")) throw InputError(reply->at("refusal").get<std::string>());
      return std::move(reply->at("result"));
    }
    if (hasEnded) throw SetupError(fmt::format("{} failed:\n{}", function, tools->process.death().trace));
  }
  throw Interrupted();
}

}  // namespace tensift
