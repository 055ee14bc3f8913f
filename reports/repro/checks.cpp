#include "reports/repro/checks.h"

#include <fmt/format.h>
#include <algorithm>

namespace tensift {
namespace {

constexpr std::string_view kAddresses = R"(def addresses(x):
    if not isinstance(x, torch.Tensor) or x.layout != torch.strided:
        return set()
    found = {x.data_ptr() + byte for byte in range(x.element_size())}
    for size, stride in zip(x.shape, x.stride()):
        found = {start + i * stride * x.element_size() for start in found for i in range(size)}
    return found
)";

struct Aspect {
  Kind kind;
  std::string_view expression;
  std::string_view label;
  std::string_view helper{};
};

// The other kinds are about values.
constexpr auto kAspects = std::to_array<Aspect>({
    {Kind::DType, "{x}.dtype", ""},
    {Kind::Shape, "({x}.shape, {x}.layout)", ""},
    {Kind::Strides, "[step for size, step in zip({x}.shape, {x}.stride()) if size > 1]", "strides: "},
    {Kind::Aliasing, "[bool(addresses({x}) & addresses(other)) for other in {others}]",
     "shares memory with each other tensor: ", kAddresses},
    {Kind::SwallowedError, "", ""},
});

std::string equality(std::string_view label) {
  return fmt::format(R"(assert actual == expected, f"{}eager {{expected}}, compiled {{actual}}")", label);
}

}  // namespace

std::string ReproCheck::aspectOf(const std::string& tensor, const std::string& others) const {
  return aspect.empty() ? tensor : fmt::format(fmt::runtime(aspect), fmt::arg("x", tensor), fmt::arg("others", others));
}

ReproCheck checkFor(const Outcome& outcome, bool isPythonValue) {
  if (!outcome.eagerRejects && (!outcome.mismatch || outcome.isScriptsOwn)) return {};
  const Kind kind = outcome.eagerRejects ? Kind::SwallowedError : outcome.mismatch->kind;
  const std::string name(nameOf(kind));
  if (const auto* row = std::ranges::find(kAspects, kind, &Aspect::kind); row != kAspects.end())
    return {name, std::string(row->helper), std::string(row->expression), equality(row->label)};
  if (isPythonValue) return {name, "", "repr({x})", equality("")};
  return {name, "", "",
          fmt::format("torch.testing.assert_close(actual, expected, rtol={:g}, atol={:.3g}, equal_nan=True)",
                      outcome.mismatch->rtol, outcome.mismatch->atol)};
}

}  // namespace tensift
