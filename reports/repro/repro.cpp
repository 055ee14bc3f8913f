#include <fmt/ranges.h>

#include <boost/regex.hpp>
#include <ranges>

#include <boost/algorithm/string/trim.hpp>
#include "emit/python_text.h"
#include "graph/text/text.h"
#include "outcome/stray_write.h"
#include "reports/privacy.h"
#include "reports/repro/checks.h"
#include "reports/repro/flat_calls.h"
#include "reports/repro/repro.h"
#include "reports/template.h"
#include "store/workdir.h"
#include "support/text.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// A fresh interpreter imports PyTorch and compiles for the first time, which a warm worker's limit does not allow for.
constexpr double kColdStartSeconds = 60;

std::string summaryOf(const Finding& bug) {
  const std::string seen =
      bug.target.can().runsInPython ? fmt::format("PyTorch {}, ", bug.environment.at("torch")) : "";
  const std::string summary =
      withoutPrivatePaths(printable(fmt::format("{}{}: {}", seen, bug.outcome.label(), messageOf(bug.outcome))));
  // In a first line, Python takes "coding: x" for the file's encoding.
  return boost::regex_replace(abbreviate(summary, 200), boost::regex("coding([:=])"), "coding $1");
}

bool needsTensiftsEager(const Finding& bug) {
  return bug.repro.callsTensift || (bug.outcome.failure && bug.outcome.failure->type == kStrayWrite);
}

// Eager's bugs show in plain PyTorch, whichever target has met them.
bool compilesInPython(const Finding& bug) { return bug.target.kind().compileInPython != nullptr; }

bool checksGradient(const Outcome& outcome) { return outcome.mismatch && outcome.mismatch->contradictsSlope; }

bool comparesLayouts(const Finding& bug) {
  return bug.outcome.mismatch && !checksGradient(bug.outcome) && (bug.repro.comparesLayouts || !compilesInPython(bug));
}

PythonStyle styleOf(const Finding& bug) {
  // Where values matter, a few of them read better spelled out.
  constexpr size_t kFewCells = 64;
  const size_t limit = dependsOnValues(bug.outcome) ? kFewCells : 0;
  using enum PythonStyle::Cotangents;
  return {bug.repro.isFlat && canBeFlat(bug), bug.repro.drawsInputs ? limit : SIZE_MAX,
          bug.outcome.needsUnevenCotangents() ? Uneven : Ones, false};
}

// What `observe` returns, in terms of `outputs` and `inputs`.
std::string observedExpression(const Graph& graph, const Mismatch& mismatch, const ReproCheck& check) {
  const size_t index = mismatch.slot.index;
  std::string tensor = graph.outputs.size() == 1 ? "outputs" : fmt::format("outputs[{}]", index);
  if (mismatch.slot.role == Slot::Role::InputAfter) tensor = fmt::format("inputs[{}]", index);
  if (mismatch.slot.role == Slot::Role::Gradient) {
    tensor = fmt::format("(torch.zeros_like(inputs[{0}]) if inputs[{0}].grad is None else inputs[{0}].grad)", index);
  }
  return check.aspectOf(tensor, index == 0 ? "inputs" : fmt::format("[*inputs, *outputs[:{}]]", index));
}

// For each call, the expressions that make it on the two sides.
Json callsOf(const Finding& bug, size_t count, bool hasObserver) {
  Json calls;
  for (size_t call = 0; call < count; ++call) {
    const auto invoke = [&](std::string_view function) {
      return hasObserver || needsRunner(bug.program.graph())
                 ? fmt::format("{}({}, {}())", hasObserver ? "observe" : "run", function, inputFunctionName(call))
                 : fmt::format("{}(*{}())", function, inputFunctionName(call));
    };
    calls.push_back({{"eager", invoke("program")}, {"compiled", invoke("compiled")}});
  }
  return calls;
}

// A reader who sees a small error asks first which side is closer to the exact result.
bool showsFloat64(const Finding& bug) {
  constexpr double kBeyondDoubt = 0.25;
  const auto namesDType = [](const Node& node) {
    return std::ranges::any_of(node.args, [](const NamedArg& named) { return named.arg.is<DType>(); });
  };
  const std::optional<Mismatch>& mismatch = bug.outcome.mismatch;
  return mismatch && mismatch->evidence && mismatch->error < kBeyondDoubt && !comparesLayouts(bug) &&
         std::ranges::none_of(bug.program.graph().nodes, namesDType);
}

PythonProgram plainRepro(const Finding& bug) {
  const Graph& graph = bug.program.graph();
  const Outcome& outcome = bug.outcome;
  const PythonStyle style = styleOf(bug);
  CompileSettings settings = bug.target.settingsOfRepro();
  if (!settings.folder.empty()) settings.folder = fromHome(settings.folder);
  PythonProgram program = emitPython(graph, settings, style);
  const bool compiles = compilesInPython(bug) && !comparesLayouts(bug);
  const std::string definitions = compiles ? bug.target.kind().definitions(bug.target.name, graph, "") : "";
  const std::string compiled = compiles ? bug.target.kind().compileInPython(graph, bug.target.settings) : "";
  const bool compares = outcome.mismatch && !outcome.eagerRejects && !checksGradient(outcome);
  const ReproCheck check = checkFor(outcome);
  const std::string observed =
      compares && !style.isFlat ? observedExpression(graph, *outcome.mismatch, check) : "outputs";
  const auto flatCalls = [&] {
    return Json::array(
        {{{"eager", flatCall(bug, "program", comparesLayouts(bug) ? Operands::Contiguous : Operands::AsGiven)},
          {"compiled", flatCall(bug, comparesLayouts(bug) ? "program" : compiled)}}});
  };
  const Json calls = style.isFlat ? flatCalls()
                                  : callsOf(bug, compares ? outcome.mismatch->slot.call + 1 : graph.callCount(),
                                            observed != "outputs");
  const std::string inputs = fmt::format("[{}]", PythonText(graph).inputVariables());
  const std::string inputsOfWrongCall = inputFunctionName(outcome.mismatch ? outcome.mismatch->slot.call : 0) + "()";
  const auto when = [](bool applies, const Json& value) { return applies ? value : Json(false); };
  program.source = renderTemplate(
      "repro_plain.inja",
      {{"summary", summaryOf(bug)},
       {"program", boost::trim_right_copy(program.source) + (definitions.empty() ? "" : "\n\n\n" + definitions + "\n")},
       {"compiled", when(compiles && !style.isFlat, compiled)},
       {"calls", calls},
       {"observed", when(observed != "outputs", observed)},
       {"has_runner", needsRunner(graph)},
       {"compares_layouts", comparesLayouts(bug) && !style.isFlat},
       {"exact", style.isFlat && showsFloat64(bug) ? Json(flatCall(bug, "program", Operands::Float64)) : Json(false)},
       {"helper", when(!check.helper.empty(), check.helper)},
       {"aspects", when(style.isFlat && !check.aspect.empty(),
                        Json::array({check.aspectOf("expected", inputs), check.aspectOf("actual", inputs)}))},
       {"assertion", when(compares, check.assertion)},
       {"only_calls", style.isFlat && !compares},
       {"allows_rejection", style.isFlat && bug.repro.allowsRejection},
       {"time_limit", when(outcome.verdict == Verdict::Timeout, (2 * bug.target.timeoutSeconds) + kColdStartSeconds)},
       {"gradcheck", when(checksGradient(outcome), style.isFlat ? inputs : inputsOfWrongCall)},
       {"eager_at_fault", outcome.failure && outcome.stage() == kEagerStage},
       {"eager_rejects", outcome.eagerRejects}});
  return program;
}

// The compiler under test is inside tensift, so the script has to call it.
PythonProgram tensiftRepro(const Finding& bug) {
  static const boost::regex kEndsString(R"(\\|"(?="))");
  return {renderTemplate("repro_tensift.inja",
                         {{"summary", summaryOf(bug)},
                          {"graph", boost::regex_replace(printGraph(bug.program.graph()), kEndsString, R"(\\$&)")},
                          {"options", pythonString(bug.target.options())},
                          {"executable", pythonString(fromHome(ownExecutable()))}}),
          {}};
}

}  // namespace

std::string messageOf(const Outcome& outcome) {
  if (!outcome.mismatch || !outcome.mismatch->eagerAtFault) return outcome.message;
  // The rest is about the compiler that happened to meet it.
  return outcome.message.substr(0, outcome.message.find(';')) +
         (checksGradient(outcome) ? ", between autograd and finite differences"
                                  : ", between the operands as they are and contiguous copies");
}

std::string programToFile(const Finding& bug) { return needsTensiftsEager(bug) ? plainRepro(bug).source : ""; }

PythonProgram reproScript(const Finding& bug) {
  if (bug.program.script() == nullptr && bug.repro.source.empty())
    return compilesInPython(bug) || (bug.outcome.stage() == kEagerStage && !needsTensiftsEager(bug))
               ? plainRepro(bug)
               : tensiftRepro(bug);
  PythonProgram program{fmt::format("# {}\n{}", summaryOf(bug),
                                    bug.repro.source.empty() ? bug.program.script()->source : bug.repro.source),
                        {}};
  const std::string file = BugFiles{}.arguments;
  if (bug.program.script() != nullptr && !bug.program.script()->arguments.empty() &&
      program.source.find(file) != std::string::npos)
    program.dataFiles[file] = dumpJson(Json(bug.program.script()->arguments));
  return program;
}

}  // namespace tensift
