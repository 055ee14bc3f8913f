#include "capture/capture.h"

#include <fmt/format.h>

#include "graph/text.h"
#include "outcome/json.h"
#include "support/files.h"
#include "support/text.h"
#include "support/user_file.h"
#include "targets/worker.h"

namespace tensift {

constexpr size_t kMaxScriptMegabytes = 16;

Reading readScript(SupervisedTarget& target, const std::string& path, const std::vector<std::string>& arguments) {
  const bool isPiped = path == "-";
  const std::string name = isPiped ? "standard input" : path;
  // The worker cannot read our standard input, nor a pipe that we have read.
  const ScratchFolder folder;
  writeFile(folder.path() / "given", readUserFile(path, kMaxScriptMegabytes));
  Json found;
  try {
    found = target.callPython("services.read", {{"path", folder.path() / "given"}});
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", name, error.what()));
  }
  if (found.at("source").get<std::string>().empty()) {
    std::string cause = name + " holds no program: triage needs Python code that uses torch.compile";
    for (const Json& note : found.at("notes")) cause += "\n  " + printable(note);
    throw InputError(cause);
  }
  const std::string origin = !isPiped && fs::is_regular_file(path) ? fs::absolute(path).lexically_normal() : "";
  Reading reading{{found["source"], origin, fs::current_path(), arguments}, found.at("notes"), found.at("version"), {}};
  if (found.at("on_cpu"))
    reading.notes.emplace_back("the script asks for cuda, which this PyTorch cannot use here; it was tried on the CPU");
  if (const Json& error = found.at("error"); !error.is_null()) {
    reading.error = {error.at("type"), error.at("message"), error.at("frames").empty() ? "" : error["frames"].back()};
  }
  return reading;
}

namespace {

Capture runScriptOnce(SupervisedTarget& target, const Script& script, const Probe& probe, GraphsWanted wanted,
                      double seconds) {
  const auto answer = target.request({{"do", "script"},
                                      {"script", script},
                                      {"probe", probe},
                                      {"seconds", seconds},
                                      {"graphs", wanted != GraphsWanted::None},
                                      {"weights", wanted == GraphsWanted::WithWeights}});
  if (const auto* ending = std::get_if<Outcome>(&answer)) {
    return {{Verdict::Inconclusive, "LibTorch died while it ran the function again to judge it: " + ending->message}};
  }
  const Json& reply = std::get<Json>(answer);
  Capture capture{reply.at("outcome"), reply.at("notes"), reply.at("draws_random_numbers")};
  if (!capture.outcome.isBug()) return capture;
  capture.operators = reply.at("operators");
  capture.position = reply.at("position").get<std::vector<int>>();
  capture.settings = {reply.at("backend"), reply.at("device")};
  for (const Json& text : reply.at("graphs")) capture.graphs.push_back(parseGraph(text.get<std::string>()));
  return capture;
}

}  // namespace

Capture runScript(SupervisedTarget& target, const Script& script, const Probe& probe, GraphsWanted wanted) {
  const double limit = target.spec().timeoutSeconds;
  Capture capture = runScriptOnce(target, script, probe, wanted, limit);
  if (capture.outcome.verdict != Verdict::Timeout) return capture;
  return runScriptOnce(target, script, probe, wanted, 2 * limit);
}

FreshRun runFresh(SupervisedTarget& target, const PythonProgram& program, const Script& place, bool compiles) {
  const ScratchFolder folder;
  writeFile(folder.path() / "repro.py", program.source);
  for (const auto& [name, content] : program.dataFiles) writeFile(folder.path() / name, content);
  const auto answer =
      target.request({{"do", "fresh"}, {"folder", folder.path()}, {"place", place}, {"compiles", compiles}});
  if (const auto* ending = std::get_if<Outcome>(&answer)) failWorker(*ending);
  const Json& reply = std::get<Json>(answer);
  return {reply.at("status").is_null() ? std::nullopt : std::optional<int>(reply["status"]), reply.at("output")};
}

}  // namespace tensift
