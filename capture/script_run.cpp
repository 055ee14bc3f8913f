#include "capture/script_run.h"

#include "outcome/json.h"

namespace tensift {
namespace {

// Importing PyTorch and compiling for the first time.
constexpr double kColdStartSeconds = 120;

// In a sandbox the script gets a folder of links, so that it finds its data and can still write files of its own.
fs::path workingDirectory(const TargetSpec& spec, const Script& script, const fs::path& folder) {
  if (fs::is_directory(script.directory) && !spec.isSandboxed) return script.directory;
  fs::path directory = folder / "directory";
  fs::create_directories(directory);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(script.directory, ignored)) {
    fs::create_symlink(entry, directory / entry.path().filename(), ignored);
  }
  return directory;
}

}  // namespace

Json ordersFor(TorchInterpreter& python, const Script& script) {
  python.warmUp();
  const fs::path& folder = python.newProgramFolder();
  writeFile(folder / "script.py", script.source);
  return {{"script", folder / "script.py"},
          {"origin", script.origin},
          {"modules", fs::path(script.origin).parent_path()},
          {"directory", workingDirectory(python.spec(), script, folder)},
          {"arguments", script.arguments},
          {"folder", folder},
          {"is_sandboxed", python.spec().isSandboxed},
          // A generated script has no folder, and stays on the CPU.
          {"may_use_gpu", !script.directory.empty()},
          {"backend", python.spec().settings.backend},
          {"backend_options", python.spec().settings.options},
          {"overrides", RunOverrides{}},
          {"seconds", python.spec().timeoutSeconds},
          {"cpu_seconds", 0},
          {"forgives", true},
          {"traces", true},
          {"notes_files", false},
          {"surveys", false},
          {"shaken_runs", 0},
          {"mode", "compare"},
          {"rounding", 0},
          {"redraws", false}};
}

double followScript(TorchInterpreter& python, const Json& orders, const std::function<bool(Json event)>& goesOnAfter) {
  python.call("capture.runner.start", {{"orders", orders}});
  for (bool goesOn = true; goesOn;) {
    Json event = python.call("capture.runner.next_event");
    const bool isLast = event.at("event") == "end" || event["event"] == "deadline";
    goesOn = goesOnAfter(std::move(event)) && !isLast;
  }
  return python.call("capture.runner.stop");
}

Json runAsItIs(TorchInterpreter& python, const Json& request) {
  Json orders = ordersFor(python, {});
  const fs::path folder = orders["folder"].get<fs::path>() / "repro";
  fs::copy(request.at("folder").get<fs::path>(), folder);
  const double seconds = (2 * python.spec().timeoutSeconds) + kColdStartSeconds;
  if (request.at("is_fresh")) {
    return python.call("capture.runner.run_fresh",
                       {{"script", folder / "repro.py"}, {"directory", orders["directory"]}, {"seconds", seconds}});
  }
  orders.update({{"script", folder / "repro.py"},
                 {"seconds", seconds},
                 {"forgives", false},
                 {"may_use_gpu", true},
                 {"mode", request.at("compiles") ? "plain" : "eager"}});
  Json ending;
  followScript(python, orders, [&](Json event) {
    ending = std::move(event);
    return true;
  });
  return {{"status", ending["status"]}, {"output", ending.value("output", "")}};
}

}  // namespace tensift
