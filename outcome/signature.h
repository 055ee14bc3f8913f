#pragma once

#include <string>
#include <string_view>

#include "outcome/outcome.h"

// When two failures are alike.
namespace tensift {

// Hides what depends on the program: numbers, generated names, and whatever is quoted, bracketed or assigned.
std::string maskMessage(std::string_view message);

// Why a program is unsupported: the rule that says so, or else the message without what is particular to it.
std::string reasonOf(const Outcome& outcome);

// What must stay the same while a program is reduced.
std::string failureKey(const Outcome& outcome);

// A death of one of the kinds that a damaged heap gives in turn.
bool damagesHeap(const Outcome& outcome);

// The same key, or two such deaths.
bool isSameFailure(const Outcome& a, const Outcome& b);

// False for an error of the compiler's own, which comes before any value is computed.
bool dependsOnValues(const Outcome& outcome);

// Whether two failures with its key have one cause, whatever their programs.
bool namesItsCause(const Outcome& outcome);

// Eight hexadecimal digits, the same in every work folder.
std::string bugId(std::string_view signature);

}  // namespace tensift
