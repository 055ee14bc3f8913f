#include "outcome/outcome.h"

#include <fmt/format.h>

#include "support/text.h"

namespace tensift {

std::string Outcome::label() const {
  return mismatch ? fmt::format("{} ({})", nameOf(verdict), nameOf(mismatch->kind)) : std::string(nameOf(verdict));
}

std::string Outcome::stage() const {
  if (blame) return blame->pass;
  if (failure) return failure->stage;
  return std::string(mismatch && mismatch->eagerAtFault ? kEagerStage : "");
}

bool Outcome::isAsPlainAs(const Outcome& original) const {
  constexpr double kPlainError = 1e-2;
  if (isFaint() && !original.isFaint()) return false;
  const bool areMeasured = mismatch && original.mismatch && mismatch->error > 0;
  return !areMeasured || mismatch->error >= std::min(kPlainError, original.mismatch->error / 10);
}

std::string headline(const Failure& failure) {
  std::string_view message = failure.message;
  message.remove_prefix(std::min(message.find_first_not_of(" \n"), message.size()));
  const std::string_view first = firstLine(message);
  // When a C++ compiler has failed, only its own first diagnostic tells one cause from another.
  const size_t diagnostic = message.find(": error: ", first.size());
  if (diagnostic == std::string_view::npos) return std::string(first);
  return fmt::format("{}: {}", first, firstLine(message.substr(diagnostic + std::size(": error:"))));
}

std::string describe(const Failure& failure) {
  std::string text = failure.type;
  if (const std::string line = headline(failure); !line.empty()) text += ": " + abbreviate(line, 300);
  return failure.frame.empty() ? text : fmt::format("{} (in {})", text, failure.frame);
}

Outcome failedWith(Verdict verdict, const Failure& failure) { return {verdict, describe(failure), failure}; }

}  // namespace tensift
