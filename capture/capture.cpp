#include "capture/capture.h"

#include <fmt/format.h>

#include "capture/script_request.h"
#include "graph/text/text.h"
#include "outcome/json.h"
#include "support/files.h"
#include "support/text.h"
#include "support/user_file.h"
#include "targets/worker_process.h"
#include "worker/python_tools.h"

namespace tensift {

constexpr size_t kMaxScriptMegabytes = 16;

Reading readScript(SupervisedTarget& target, const std::string& path, const std::vector<std::string>& arguments) {
  const bool isPiped = path == "-";
  const std::string name = isPiped ? "standard input" : path;
  // Another process cannot read our standard input, nor a pipe that we have read.
  const std::string text = readUserFile(path, kMaxScriptMegabytes);
  const ScratchFolder scratch;
  const fs::path copy = scratch.path() / "given";
  writeFile(copy, text);
  Json found;
  try {
    found = callPythonTool("extract.reading.read_file", {{"path", copy}});
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", name, error.what()));
  }
  if (found.at("source").get<std::string>().empty()) {
    std::string cause = name + " holds no program: triage needs Python code that uses torch.compile or torch.export";
    for (const Json& note : found.at("notes")) cause += "\n  " + printable(note);
    throw InputError(cause);
  }
  const std::string origin = !isPiped && fs::is_regular_file(path) ? fs::absolute(path).lexically_normal() : "";
  const std::string source = target.callPython("capture.on_cpu.rewrite", {{"source", found["source"]}});
  Reading reading{{source, origin, fs::current_path(), arguments}, found.at("notes"), found.at("version"), {}};
  if (const std::string written = found["source"]; target.spec().can().simulatesGpu) {
    reading.script.source = written;
  } else if (source != written) {
    reading.notes.emplace_back("the script asks for cuda, which this PyTorch cannot use here; it was tried on the CPU");
    reading.forGpu = Script{written, origin, fs::current_path(), arguments};
  }
  if (const Json& error = found.at("error"); !error.is_null()) {
    reading.error = {error.at("type"), error.at("message"), error.at("frames").empty() ? "" : error["frames"].back()};
  }
  return reading;
}

Script publicFormOf(Script script, const TargetSpec& target) {
  const Json form = callPythonTool("reduce.public.public_form", {{"source", script.source}, {"python", target.python}});
  script.privateSource = std::exchange(script.source, form.at("source"));
  script.isPrivate = false;
  return script;
}

Json scriptRequest(const SupervisedTarget& target, const Script& script, const RunOverrides& overrides,
                   GraphsWanted wanted, const ScriptLimits& limits) {
  return {{"do", "script"},
          {"script", script},
          {"overrides", overrides},
          {"seconds", target.spec().timeoutSeconds},
          {"cpu_seconds", limits.cpuSeconds},
          {"seeks", limits.seeks ? Json(*limits.seeks) : Json()},
          {"counts_errors", limits.countsErrors},
          {"traces", true},
          {"notes_files", limits.notesFiles || wanted == GraphsWanted::WithoutWeights},
          {"graphs", wanted},
          {"surveys", false}};
}

Json answerTo(SupervisedTarget& target, Json request) {
  auto answer = target.request(request);
  // The judge's reruns of the operators can kill LibTorch. It then has to do without them.
  if (std::holds_alternative<Outcome>(answer)) {
    request["traces"] = false;
    answer = target.request(request);
  }
  if (const auto* ending = std::get_if<Outcome>(&answer)) failWorker(*ending);
  return std::get<Json>(std::move(answer));
}

Capture captureOf(const Json& reply) {
  Capture capture{reply.at("outcome"), reply.at("notes"), reply.at("draws_random_numbers")};
  capture.cpuSeconds = reply.value("cpu_seconds", 0.0);
  if (!capture.outcome.isBug()) return capture;
  capture.source = reply.value("source", SourceMap());
  capture.operators = reply.at("operators");
  capture.call = reply.at("call");
  capture.settings = {capture.call.at("backend"), capture.call.at("device")};
  capture.errorsInEager = reply.value("errors_in_eager", 0);
  capture.nonfiniteCalls = reply.value("nonfinite_calls", 0);
  capture.files = reply.value("files", capture.files);
  capture.gap = reply.at("gap");
  capture.undoings = capture.call.at("undoings");
  capture.options = capture.call.at("options");
  for (const Json& text : reply.at("graphs")) capture.graphs.push_back(parseGraph(text.get<std::string>()));
  return capture;
}

Capture runScript(SupervisedTarget& target, const Script& script, const RunOverrides& overrides, GraphsWanted wanted,
                  const ScriptLimits& limits) {
  Json request = scriptRequest(target, script, overrides, wanted, limits);
  Capture capture = captureOf(answerTo(target, request));
  const bool seeksAnother = limits.seeks && limits.seeks->verdict != Verdict::Timeout;
  if (capture.outcome.verdict != Verdict::Timeout || seeksAnother) return capture;
  request["seconds"] = 2 * target.spec().timeoutSeconds;
  return captureOf(answerTo(target, request));
}

void startScript(SupervisedTarget& target, const Script& script, const RunOverrides& overrides,
                 const ScriptLimits& limits) {
  target.start(scriptRequest(target, script, overrides, GraphsWanted::None, limits));
}

ReproRun runRepro(SupervisedTarget& target, const PythonProgram& program, ReproSetting setting) {
  const fs::path folder = target.inbox();
  writeFile(folder / "repro.py", program.source);
  for (const auto& [name, content] : program.dataFiles) writeFile(folder / name, content);
  const auto answer = target.request({{"do", "repro"},
                                      {"folder", folder},
                                      {"is_fresh", setting == ReproSetting::Fresh},
                                      {"compiles", setting != ReproSetting::WarmWithoutCompiler}});
  if (const auto* ending = std::get_if<Outcome>(&answer)) failWorker(*ending);
  const Json& reply = std::get<Json>(answer);
  return {reply.at("status").is_null() ? std::nullopt : std::optional<int>(reply["status"]), reply.at("output")};
}

}  // namespace tensift
