#include "outcome/refusals.h"

#include <fmt/format.h>

#include <boost/regex.hpp>

#include "outcome/signature.h"

namespace tensift {
namespace {

enum class Party { Compiler, OwnLimit, OwnFault };

// Each pattern that is given must be found. Traits are those of python/tensift/worker/failures.py.
struct Rule {
  // What a campaign counts it under. Without a name, that is its message.
  std::string_view name;
  std::vector<std::string_view> traits{};
  const char* type = "";
  const char* message = "";
  const char* frame = "";
  Party party = Party::Compiler;
};

constexpr const char* kDeclining =
    R"((?i)not (yet |currently )?(support|handle)|currently unsupported|is banned|\bNYI\b)";
// Elsewhere, "not supported" comes from an operator or a step that only the compiler chose to use, which is a bug.
constexpr const char* kExporter = "^(torch/(_?export|onnx)/|onnxscript/|onnx_ir/)";

const std::vector<Rule> kRules{
    {.name = "autograd cannot run in a fork on this machine",
     .message = "autograd's threading in combination with fork",
     .party = Party::OwnFault},
    {.name = "the stand-in for a GPU cannot run it", .traits = {"stand-in limit"}, .party = Party::OwnLimit},
    {.name = "it needs a real GPU",
     .traits = {"simulated"},
     .message =
         R"((?i)NVIDIA driver|(compiled|linked) with(out)? (support for )?cuda|'CUDA' backend|No CUDA|ATen_cuda)",
     .party = Party::OwnLimit},
    {.name = "it needs a real GPU", .traits = {"simulated"}, .frame = "^torch/cuda/", .party = Party::OwnLimit},
    {.name = "a partly compiled graph cannot run", .type = "^PartialRunError$", .party = Party::OwnLimit},
    {.name = "the stand-in for a GPU has failed",
     .traits = {"simulated", "raised by tensift"},
     .party = Party::OwnFault},

    {.name = "", .traits = {kDeclinedByBuiltin}},
    {.name = kBackendsRefusal, .traits = {"declared by the backend"}},
    // Some releases raise the failure of a meta kernel as if it were a graph break.
    {.name = "a graph break where none is allowed",
     .traits = {"graph break"},
     .message = R"(\A(?![^\n]*when making fake tensor call))"},
    {.name = "the options leave no kernel", .type = "^NoValidChoicesError$"},
    {.name = "a dynamic size is pinned", .type = "^ConstraintViolationError$"},
    {.name = "recompiling is forbidden", .type = "^(FailOnRecompileLimitHit|RecompileError)$"},
    {.name = kNotImplemented, .traits = {"not implemented"}, .message = kDeclining},
    {.name = "a stated limit of torch.compile",
     .message = R"((?i)\A(?=[^\n]*(torch\.compile|aot_?autograd))(?s:.*))"
                R"((not (yet |currently )?(support|handle)|currently unsupported|is banned))"},
    {.name = "aliasing in a higher-order operator", .message = "might be aliasing the input or the output"},
    {.name = "a subclass cannot convert its gradient", .message = "subclass must implement __coerce_same_metadata"},

    {.name = "a size that the export rules out", .message = R"(\A(Guard failed: |Expected input at \*))"},
    {.name = "export needs one graph for all values",
     .traits = {"deploying"},
     .type = "^(GuardOnDataDependentSymNode|DataDependentOutputException|DynamicOutputShapeException|UserError)$"},
    // A size that depends on values is taken never to broadcast.
    {.name = "export needs one graph for all values",
     .traits = {"deploying"},
     .message = R"(Attempting to broadcast.*\bu\d+\b)"},
    {.name = "no translation or kernel for an operator",
     .traits = {"deploying"},
     .type = "^(UnsupportedOperatorException|DispatchError|NotImplemented)$"},
    {.name = "a stated limit of the exporter", .traits = {"deploying", "not implemented"}, .frame = kExporter},
    {.name = "a stated limit of the exporter",
     .traits = {"deploying"},
     .message = R"((?i)\A(?s:.{0,400})(not (yet |currently )?(support|implement)|unsupported)"
                R"(|\bonly (supports?\b|.{1,80} (is|are) supported)))",
     .frame = kExporter},
};

bool applies(const Rule& rule, const Failure& failure) {
  const auto has = [&](std::string_view trait) { return std::ranges::count(failure.traits, trait) > 0; };
  const auto finds = [](const char* pattern, const std::string& text) {
    return *pattern == '\0' || boost::regex_search(text, boost::regex(pattern));
  };
  return std::ranges::all_of(rule.traits, has) && finds(rule.type, failure.type) && finds(rule.frame, failure.frame) &&
         finds(rule.message, failure.message);
}

}  // namespace

std::optional<Outcome> judgeRefusal(const Failure& failure) {
  // Only an exception can be a refusal, and Python gives each at least one trait.
  if (failure.traits.empty()) return std::nullopt;
  const auto rule = std::ranges::find_if(kRules, [&](const Rule& one) { return applies(one, failure); });
  if (rule == kRules.end()) return std::nullopt;
  if (rule->party == Party::OwnFault)
    return Outcome{Verdict::Inconclusive, fmt::format("a fault of tensift's: {}: {}", rule->name, describe(failure))};
  Outcome outcome{Verdict::Unsupported, "the compiler declines " + headline(failure)};
  if (rule->party == Party::OwnLimit) {
    outcome.message = "tensift cannot run this here: " + headline(failure);
  } else {
    outcome.refusal = rule->name.empty() ? reasonOf(outcome) : rule->name;
  }
  return outcome;
}

}  // namespace tensift
