#include <fmt/ranges.h>

#include <boost/regex.hpp>
#include <ranges>

#include "corpus/workdir.h"
#include "graph/text.h"
#include "outcome/stray_write.h"
#include "reports/flat_repro.h"
#include "reports/privacy.h"
#include "reports/reports.h"
#include "reports/template.h"
#include "support/text.h"

namespace tensift {
namespace {

// A fresh interpreter imports PyTorch and compiles for the first time, which a warm worker's limit does not allow for.
constexpr double kColdStartSeconds = 60;

std::string summaryOf(const Bug& bug) {
  const std::string seen = bug.target.isTorch() ? fmt::format("PyTorch {}, ", bug.environment.at("torch")) : "";
  const std::string summary =
      withoutPrivatePaths(printable(fmt::format("{}{}: {}", seen, bug.outcome.label(), bug.outcome.message)));
  // In a first line, Python takes "coding: x" for the file's encoding.
  return boost::regex_replace(abbreviate(summary, 200), boost::regex("coding([:=])"), "coding $1");
}

bool isStrayWrite(const Bug& bug) { return bug.outcome.failure && bug.outcome.failure->type == kStrayWrite; }

bool comparesLayouts(const Bug& bug) {
  return bug.outcome.mismatch && (bug.repro.comparesLayouts || !bug.target.isTorch());
}

PythonStyle styleOf(const Bug& bug) {
  // Where values matter, a few of them read better spelled out.
  constexpr size_t kFewCells = 64;
  const size_t limit = needsCulprit(bug.outcome) ? kFewCells : 0;
  using enum PythonStyle::Cotangents;
  return {bug.repro.isFlat && canBeFlat(bug), bug.repro.drawsInputs ? limit : SIZE_MAX,
          bug.outcome.needsUnevenCotangents() ? Uneven : Ones, bug.target.isTorch() && !comparesLayouts(bug)};
}

// What `observe` returns, in terms of `outputs` and `inputs`.
std::string observedExpression(const Graph& graph, const Mismatch& mismatch) {
  const size_t index = mismatch.slot.index;
  std::string tensor = graph.outputs.size() == 1 ? "outputs" : fmt::format("outputs[{}]", index);
  if (mismatch.slot.role == Slot::Role::InputAfter) tensor = fmt::format("inputs[{}]", index);
  if (mismatch.slot.role == Slot::Role::Gradient) {
    tensor = fmt::format("(torch.zeros_like(inputs[{0}]) if inputs[{0}].grad is None else inputs[{0}].grad)", index);
  }
  switch (mismatch.kind) {
    case Kind::DType:
    case Kind::Shape: return fmt::format("{0}.dtype, {0}.shape, {0}.layout", tensor);
    case Kind::Strides:
      return fmt::format("[stride for size, stride in zip({0}.shape, {0}.stride()) if size > 1]", tensor);
    case Kind::Aliasing:
      return fmt::format("[bool(addresses({}) & addresses(other)) for other in {}]", tensor,
                         index == 0 ? "inputs" : fmt::format("[*inputs, *outputs[:{}]]", index));
    default: return tensor;
  }
}

std::string assertionFor(const Mismatch& mismatch) {
  switch (mismatch.kind) {
    case Kind::DType:
    case Kind::Shape: return R"(assert actual == expected, f"eager {expected}, compiled {actual}")";
    case Kind::Strides: return R"(assert actual == expected, f"strides: eager {expected}, compiled {actual}")";
    case Kind::Aliasing:
      return R"(assert actual == expected, f"shares memory with each other tensor: eager {expected}, compiled {actual}")";
    default:
      return fmt::format("torch.testing.assert_close(actual, expected, rtol={:g}, atol={:.3g}, equal_nan=True)",
                         mismatch.rtol, mismatch.atol);
  }
}

PythonProgram torchRepro(const Bug& bug) {
  const PythonStyle style = styleOf(bug);
  PythonProgram program = emitPython(bug.graph, bug.target.settings, style);
  if (style.isFlat) {
    program.source = fmt::format("# {}\n{}\n{}", summaryOf(bug), program.source, flatCheck(bug));
    return program;
  }
  const Graph& graph = bug.graph;
  const Outcome& outcome = bug.outcome;
  const bool compares = outcome.mismatch && !outcome.eagerRejects;
  const std::string observed = compares ? observedExpression(graph, *outcome.mismatch) : "outputs";
  const bool needsObserver = observed != "outputs";

  Json calls;
  for (size_t call = 0; call < (compares ? outcome.mismatch->slot.call + 1 : graph.callCount()); ++call) {
    const auto invoke = [&](std::string_view function) {
      const std::string_view helper = needsObserver ? "observe" : "run";
      return needsObserver || needsRunner(graph)
                 ? fmt::format("{}({}, {}())", helper, function, inputFunctionName(call))
                 : fmt::format("{}(*{}())", function, inputFunctionName(call));
    };
    calls.push_back({{"eager", invoke("program")}, {"compiled", invoke("compiled")}});
  }
  const auto when = [](bool applies, const Json& value) { return applies ? value : Json(false); };
  program.source = renderTemplate(
      "repro_torch.inja",
      {{"summary", summaryOf(bug)},
       {"program", program.source},
       {"calls", calls},
       {"observed", when(needsObserver, observed)},
       {"has_runner", needsRunner(graph)},
       {"compares_layouts", comparesLayouts(bug)},
       {"compares_memory", compares && outcome.mismatch->kind == Kind::Aliasing},
       {"assertion", compares ? Json(assertionFor(*outcome.mismatch)) : Json(false)},
       {"time_limit", when(outcome.verdict == Verdict::Timeout, (2 * bug.target.timeoutSeconds) + kColdStartSeconds)},
       {"eager_at_fault", outcome.failure && outcome.stage() == kEagerStage},
       {"eager_rejects", outcome.eagerRejects}});
  return program;
}

// The compiler under test is inside tensift, so the script has to call it.
PythonProgram builtinRepro(const Bug& bug) {
  static const boost::regex kEndsString(R"(\\|"(?="))");
  return {renderTemplate("repro_builtin.inja",
                         {{"summary", summaryOf(bug)},
                          {"graph", boost::regex_replace(printGraph(bug.graph), kEndsString, R"(\\$&)")},
                          {"options", pythonString(bug.target.options())},
                          {"executable", pythonString(fromHome(ownExecutable()))}}),
          {}};
}

}  // namespace

std::string programToFile(const Bug& bug) { return isStrayWrite(bug) ? torchRepro(bug).source : ""; }

PythonProgram reproScript(const Bug& bug) {
  if (!bug.script && bug.repro.source.empty())
    return bug.target.isTorch() || (bug.outcome.stage() == kEagerStage && !isStrayWrite(bug)) ? torchRepro(bug)
                                                                                              : builtinRepro(bug);
  PythonProgram program{
      fmt::format("# {}\n{}", summaryOf(bug), bug.repro.source.empty() ? bug.script->source : bug.repro.source), {}};
  const std::string file = BugFiles{}.arguments;
  if (bug.script && !bug.script->arguments.empty() && program.source.find(file) != std::string::npos)
    program.dataFiles[file] = dumpJson(Json(bug.script->arguments));
  return program;
}

}  // namespace tensift
