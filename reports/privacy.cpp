#include "reports/privacy.h"

#include <pwd.h>
#include <unistd.h>

#include <boost/regex.hpp>

namespace tensift {
namespace {

std::string literal(const std::string& text) {
  static const boost::regex kSpecial(R"([^\w/])");
  return boost::regex_replace(text, kSpecial, R"(\\$&)");
}

std::vector<std::pair<boost::regex, std::string>> replacements() {
  std::vector<std::pair<std::string, std::string>> rows{
      {R"((File ")[^"\n]{0,1000}/(site|dist)-packages/)", "$1"},
      {R"((?<![\w/])/[^\s"':]{0,1000}/(site|dist)-packages/)", ""},
      {R"((File ")/[^"\n]{0,1000}/(torch/[^"\n]+"))", "$1$2"},
      {R"((File ")/[^"\n]{0,1000}/)", "$1"},
      {R"((?<![\w/])/[^\s"':]{0,1000}/tensift-\w{6}/)", ""},
      {R"(\btorchinductor_[\w.-]+)", "torchinductor"},
  };
  const passwd* account = getpwuid(getuid());
  for (const char* home : {std::getenv("HOME"), account != nullptr ? account->pw_dir : nullptr}) {
    if (home != nullptr && std::string_view(home).size() > 1) rows.emplace_back(literal(home) + R"((?![\w.-]))", "~");
  }
  rows.emplace_back(R"((/home/|/Users/|\b[A-Za-z]:\\+Users\\+)[^\s/\\"']+)", "~");
  for (const char* name : {std::getenv("USER"), account != nullptr ? account->pw_name : nullptr}) {
    if (name != nullptr && *name != '\0') rows.emplace_back("(?<=/)" + literal(name) + R"((?![\w.-]))", "user");
  }
  return {rows.begin(), rows.end()};
}

}  // namespace

std::string withoutPrivatePaths(const std::string& text) {
  static const auto kReplacements = replacements();
  // Most messages have no path, and a page may show thousands.
  if (text.find_first_of("/\\") == std::string::npos && text.find("torchinductor_") == std::string::npos) return text;
  std::string result = text;
  for (const auto& [pattern, replacement] : kReplacements) result = boost::regex_replace(result, pattern, replacement);
  return result;
}

Bug publicFormOf(Bug bug) {
  // As python/tensift/reduce/repro.py writes them.
  static const boost::regex kFolder(R"(^(sys\.path\.insert\(0, |os\.chdir\()(os\.path\.expanduser\()?["'][~/].*$)",
                                    boost::regex::perl | boost::regex::no_mod_s);
  static const boost::regex kOrigin(R"(^__file__ = .*$)", boost::regex::perl | boost::regex::no_mod_s);
  bug.repro.source =
      boost::regex_replace(bug.repro.source, kFolder, R"($1"."\)  # the folder of the files that it needs)");
  bug.repro.source = boost::regex_replace(bug.repro.source, kOrigin, "");
  const Script* script = bug.program.script();
  if (script == nullptr) return bug;
  const bool isPrivate = script->isPrivate;
  bug.program = Script{.source = isPrivate ? "# The script is private.\n" : script->source,
                       .constructs = script->constructs,
                       .operators = isPrivate ? std::vector<std::string>() : script->operators,
                       .isPrivate = isPrivate};
  if (!isPrivate) return bug;
  bug.repro.source.clear();
  Outcome& outcome = bug.outcome;
  if (outcome.failure) outcome.failure->message = outcome.failure->trace = "";
  if (outcome.mismatch) outcome.mismatch = Mismatch{outcome.mismatch->kind};
  outcome.message = outcome.failure ? describe(*outcome.failure) : "eager and compiled differ";
  return bug;
}

std::string fromHome(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home != nullptr && path.starts_with(std::string(home) + "/") && *home != '\0'
             ? "~" + path.substr(std::string_view(home).size())
             : path;
}

}  // namespace tensift
