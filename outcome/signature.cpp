#include "outcome/signature.h"

#include <fmt/format.h>

#include <regex>
#include <unordered_map>

#include "support/text.h"

namespace tensift {
namespace {

// Replaces what stands in each outermost pair of brackets; an unclosed one runs to the end.
std::string emptyBrackets(std::string_view text) {
  std::string result;
  int depth = 0;
  for (const char c : text) {
    if (std::string_view(")]}").find(c) != std::string_view::npos && depth > 0) --depth;
    if (depth == 0) result += c;
    if (std::string_view("([{").find(c) != std::string_view::npos) ++depth;
  }
  return result;
}

// One fault shows as a wrong output, a wrong input afterwards or an access out of bounds, so none of that is in it.
std::string blameKey(const Blame& blame) {
  if (blame.pass == "decompose") return "mismatch (value) at " + blame.rewrite;
  return fmt::format("wrong code from {}{}{}", blame.pass, blame.rewrite.empty() ? "" : ": ", blame.rewrite);
}

std::string symptomKey(const Outcome& outcome) {
  if (!outcome.failure) {
    return outcome.label() + (outcome.mismatch && outcome.mismatch->eagerAtFault ? " during eager" : "");
  }
  const Failure& failure = *outcome.failure;
  std::string key = fmt::format("{} {}", outcome.label(), failure.type);
  if (failure.frame.empty() || failure.stage == kEagerStage) key += " during " + failure.stage;
  if (!failure.frame.empty()) key += " in " + failure.frame;
  const std::string masked = maskMessage(headline(failure));
  return masked.empty() ? key : fmt::format("{}: {}", key, masked);
}

}  // namespace

std::string maskMessage(std::string_view message) {
  static const std::vector<std::pair<std::regex, std::string>> kMasks{
      {std::regex(R"((^|\W)('[^']*'|"[^"]*"|`[^`]*`|‘.*?’))"), "$1*"},
      {std::regex(R"((^|\s)/\S+)"), "$1*"},
      {std::regex(R"((\w|\])=[^\s,=]+)"), "$1=*"},
      {std::regex(R"(-?[A-Za-z_.]*\d(e[-+]\d|[\w.])*)"), "*"},
      // A complaint that is made once for each dimension or operand. A masked value may have taken its semicolon.
      {std::regex(R"((^|; |: )([^;]{16,}?)(;? \2)+(?=;|$))"), "$1$2"},
  };
  // Listing a store asks for each message several times.
  constexpr size_t kMaxRemembered = 1 << 16;
  thread_local std::unordered_map<std::string, std::string> remembered;
  if (remembered.size() >= kMaxRemembered) remembered.clear();
  // Cut first: std::regex recurses once for each character.
  std::string masked = abbreviate(emptyBrackets(message), 1000);
  const auto [entry, isNew] = remembered.try_emplace(masked);
  if (!isNew) return entry->second;
  for (const auto& [pattern, replacement] : kMasks) masked = std::regex_replace(masked, pattern, replacement);
  return entry->second = abbreviate(masked, 160);
}

std::string reasonOf(const Outcome& outcome) {
  if (!outcome.refusal.empty()) return outcome.refusal;
  // Some libraries start with a tag and codes, whose bracket would hide all that follows.
  static const std::regex tag(R"( \[[A-Za-z]+\]( : \w+)* : )");
  const std::string line = std::regex_replace(std::string(firstLine(outcome.message)), tag, " ");
  return abbreviate(line.substr(0, line.ends_with(" more") ? line.rfind(" and ") : line.find_first_of("([{")), 80);
}

std::string failureKey(const Outcome& outcome) {
  return outcome.blame ? blameKey(*outcome.blame) : symptomKey(outcome);
}

bool damagesHeap(const Outcome& outcome) {
  return outcome.stage() == kCompiledStage &&
         (outcome.failure->type == "SIGSEGV" || outcome.failure->type == "SIGABRT");
}

bool isSameFailure(const Outcome& a, const Outcome& b) {
  // What an earlier release has stored has no blame.
  const auto key = a.blame && b.blame ? failureKey : symptomKey;
  return key(a) == key(b) || (damagesHeap(a) && damagesHeap(b));
}

bool dependsOnValues(const Outcome& outcome) {
  return outcome.isBug() && !outcome.blame && (!outcome.failure || outcome.failure->frame.empty());
}

bool namesItsCause(const Outcome& outcome) {
  // These run or check what others have made, so errors of many causes are raised in them.
  constexpr auto kRelays = std::to_array<std::string_view>(
      {"torch/_inductor/cpp_builder.py", "torch/_inductor/sizevars.py", "torch/autograd/graph.py",
       "torch/_dynamo/utils.py", "torch/_subclasses/fake_tensor.py", "torch/fx/interpreter.py",
       "torch/fx/experimental/", "torch/_refs/", "torch/_prims", "torch/_meta_registrations.py",
       "torch/_functorch/_aot_autograd/runtime_wrappers.py:__torch_dispatch__", "torch/_export/serde/",
       "torch/onnx/_internal/exporter/_onnx_program.py:initialize", "onnx_ir/", "triton/"});
  const auto isIn = [&](std::string_view relay) { return outcome.failure->frame.starts_with(relay); };
  return outcome.blame || (outcome.failure && !outcome.failure->frame.empty() && std::ranges::none_of(kRelays, isIn));
}

std::string bugId(std::string_view signature) { return fmt::format("{:08x}", stableHash(signature) >> 32U); }

}  // namespace tensift
