#include "oracle/judge.h"

#include <fmt/ranges.h>

#include <ranges>

#include "oracle/compare_values.h"

namespace tensift {
namespace {

std::string describeSlot(const Graph& graph, const Slot& slot) {
  const std::string call = graph.callCount() > 1 ? fmt::format(" in call {}", slot.call + 1) : "";
  if (slot.role == Slot::Role::Output) return fmt::format("output '{}'{}", graph.outputs[slot.index], call);
  const std::string& input = graph.inputs[slot.index].name;
  return slot.role == Slot::Role::Gradient ? fmt::format("the gradient of '{}'{}", input, call)
                                           : fmt::format("input '{}' afterwards{}", input, call);
}

std::string describeAliases(const Graph& graph, const std::vector<size_t>& aliases) {
  const auto nameOfInput = [&](size_t index) { return graph.inputs[index].name; };
  if (aliases.empty()) return "has memory of its own";
  return fmt::format("shares memory with '{}'", fmt::join(aliases | std::views::transform(nameOfInput), "', '"));
}

std::optional<Outcome> compareMetadata(const Graph& graph, const Observation& want, const Observation& got) {
  const auto mismatch = [&](Kind kind, const std::string& eager, const std::string& compiled) {
    return Outcome{Verdict::Mismatch,
                   fmt::format("{}: eager {}, compiled {}", describeSlot(graph, got.slot), eager, compiled),
                   {},
                   Mismatch{kind, got.slot}};
  };
  const TensorType& wanted = want.tensor.type;
  const TensorType& given = got.tensor.type;
  if (wanted != given) {
    return mismatch(wanted.shape != given.shape ? Kind::Shape : Kind::DType, formatType(wanted), formatType(given));
  }
  if (want.aliases && got.aliases && *want.aliases != *got.aliases) {
    return mismatch(Kind::Aliasing, describeAliases(graph, *want.aliases), describeAliases(graph, *got.aliases));
  }
  return std::nullopt;
}

bool isEagersOwnBug(const Failure& failure) {
  return failure.processDied || failure.message.find("INTERNAL ASSERT FAILED") != std::string::npos;
}

Outcome judgeRejectedProgram(const Failure& eager, const RunResult& compiled) {
  if (isEagersOwnBug(eager)) return judgeEagerFailure(eager);
  if (!compiled.failure) {
    return {Verdict::Mismatch,
            "the compiled program returns, where eager raises " + describe(eager),
            {},
            Mismatch{Kind::SwallowedError},
            true};
  }
  if (!compiled.failure->processDied) return judgeEagerFailure(eager);
  return {Verdict::Crash, describe(*compiled.failure), compiled.failure, {}, true};
}

}  // namespace

Outcome judgeEagerFailure(const Failure& failure) {
  if (isEagersOwnBug(failure)) return failedWith(Verdict::Crash, failure);
  return {Verdict::Invalid, "eager rejects the program: " + describe(failure)};
}

Outcome judge(const Graph& graph, const RunResult& eager, const RunResult& compiled, const Rerun& rerun) {
  if (eager.failure) return judgeRejectedProgram(*eager.failure, compiled);
  if (const auto& failure = compiled.failure) {
    if (!failure->declined) return failedWith(Verdict::Crash, *failure);
    return {Verdict::Unsupported, "the compiler declines " + headline(*failure)};
  }
  for (const Observation& got : compiled.observations) {
    if (auto mismatch = compareMetadata(graph, *eager.find(got.slot), got)) return *mismatch;
  }

  Outcome result{Verdict::Ok, "eager and compiled agree"};
  if (!compiled.fallback.empty()) result = {Verdict::Unsupported, "left to eager: " + compiled.fallback};
  Witness witness(graph, rerun);
  for (const Observation& got : compiled.observations) {
    Outcome outcome = compareValues(got.slot, eager.find(got.slot)->tensor, got.tensor, witness);
    if (outcome.verdict == Verdict::Ok) continue;
    outcome.message = fmt::format("{}: {}", describeSlot(graph, got.slot), outcome.message);
    if (outcome.verdict == Verdict::Mismatch) return outcome;
    result = outcome;
  }
  return result;
}

}  // namespace tensift
