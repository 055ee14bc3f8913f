#pragma once

#include <string>
#include <string_view>

#include "outcome/outcome.h"

// When two failures are the same bug.
namespace tensift {

// Hides what depends on the program: numbers, generated names, and whatever is quoted, bracketed or assigned.
std::string maskMessage(std::string_view message);

// Why a program is unsupported, without what is particular to it.
std::string reasonOf(const Outcome& outcome);

// What must stay the same while a program is reduced.
std::string failureKey(const Outcome& outcome);

// The same key; or two deaths of the kinds that a damaged heap gives in turn.
bool isSameFailure(const Outcome& a, const Outcome& b);

// An error with a frame identifies itself. Every other bug is known by its minimal program.
bool needsCulprit(const Outcome& outcome);

// Eight hexadecimal digits, the same in every work folder.
std::string bugId(std::string_view signature);

}  // namespace tensift
