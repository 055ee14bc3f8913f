#pragma once

#include <string>

namespace tensift {

// The release that tensift's own environment has.
std::string bundledRelease();

// Throws InputError unless it looks like one.
void checkReleaseName(const std::string& release);

// "2.14" as the bundled 2.14.1, or as the newest installed release of that series. Any other name stays.
std::string fullRelease(const std::string& release);

// The interpreter of that PyTorch release, which is installed from conda-forge the first time.
std::string pythonForRelease(const std::string& release);

// The absolute path of a user's own interpreter, given as a path or as a command on PATH.
std::string findPython(const std::string& given);

// An interpreter like that one, whose PyTorch has the diff in that file applied. Throws InputError if it does not fit.
std::string patchedPython(const std::string& python, const std::string& file);

}  // namespace tensift
