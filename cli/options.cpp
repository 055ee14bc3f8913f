#include "cli/options.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <boost/program_options.hpp>
#include <charconv>
#include <climits>
#include <cmath>
#include <filesystem>
#include <regex>
#include <sstream>

#include "fuzz/generators/names.h"
#include "store/bug.h"
#include "support/error.h"
#include "support/text.h"
#include "targets/torch/release.h"

namespace tensift {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 100;

uint64_t parseCount(const std::string& text, uint64_t least, uint64_t most) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    throw InputError(most == UINT64_MAX ? fmt::format("'{}' is not a whole number from {} on", text, least)
                                        : fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return value;
}

// "4G", "512M".
uint64_t parseBytes(const std::string& text) {
  static const std::regex kSize(R"((\d{1,12}(?:\.\d{1,3})?) ?(?:([KMG])I?B?)?)");
  constexpr double kLeast = 256 << 20;
  constexpr double kMost = 1ULL << 60U;
  const std::string upper = boost::to_upper_copy(text.substr(0, 32));
  std::smatch parts;
  if (!std::regex_match(upper, parts, kSize)) throw InputError(fmt::format("'{}' is not a size such as 4G", text));
  const int power = parts[2].matched ? 10 * static_cast<int>(1 + std::string_view("KMG").find(parts.str(2))) : 0;
  const double bytes = std::ldexp(std::stod(parts[1]), power);
  if (bytes < kLeast) throw InputError(fmt::format("no worker could start in '{}'; give at least 256M", text));
  return static_cast<uint64_t>(std::min(bytes, kMost));
}

std::string parseMatching(const std::string& text, const char* pattern, std::string_view what) {
  if (text.size() < PATH_MAX && std::regex_match(text, std::regex(pattern))) return text;
  throw InputError(fmt::format("'{}' is not {}", printable(text), what));
}

void addWords(std::vector<std::string>& list, const std::string& text) {
  std::vector<std::string> words;
  boost::split(words, text, boost::is_any_of(", "));
  std::erase(words, "");
  if (words.empty()) throw InputError("it cannot be empty");
  list.insert(list.end(), words.begin(), words.end());
}

std::string parseModule(const std::string& text) {
  static const std::regex kModule(R"([A-Za-z_]\w*(\.[A-Za-z_]\w*)*)");
  if (text.size() < PATH_MAX && std::regex_match(text, kModule) && !text.ends_with(".py")) return text;
  throw InputError(fmt::format("'{}' is not the name of a module, as it would follow 'import'", text));
}

std::vector<std::string> parseReleases(const std::string& text) {
  std::vector<std::string> releases;
  addWords(releases, text);
  std::ranges::for_each(releases, checkReleaseName);
  return releases;
}

struct OptionRow {
  std::string_view name;
  // Empty for a switch.
  std::string_view value;
  std::string_view help;
  bool isShared;
  void (*set)(Options& options, const std::string& value);
};

using Text = const std::string&;

const std::vector<OptionRow> kOptions{
    {"time", "DURATION", "stop after this long, such as 90s, 2m or 8h (default: at Ctrl-C)", false,
     [](Options& o, Text v) { o.seconds = parseDuration(v); }},
    {"runs", "N", "stop after N programs on each target", false,
     [](Options& o, Text v) { o.runs = parseCount(v, 0, UINT64_MAX); }},
    {"no-seeds", "", "start blind, without the shipped programs", false, [](Options& o, Text) { o.noSeeds = true; }},
    {"no-guidance", "", "only generate: keep and mutate nothing, to measure what coverage is worth", false,
     [](Options& o, Text) { o.noGuidance = true; }},
    {"generators", "A,B,C", "only the programs of these, such as alias or fusion", false,
     [](Options& o, Text v) {
       addWords(o.generators, v);
       checkGeneratorNames(o.generators);
     }},
    {"from", "FILE", "fuzz around what this script compiles or exports; what follows -- goes to it", false,
     [](Options& o, Text v) { o.from = v; }},
    {"around", "ID|FILE", "try the variants of one bug: map it, or with --baseline or --patch judge its fix", false,
     [](Options& o, Text v) { o.around = v; }},
    {"priority", "A,B", "only the bugs of these priorities: high, normal or low", false,
     [](Options& o, Text v) {
       addWords(o.priorities, parseMatching(v, "((high|normal|low)[, ]*)+", "high, normal or low"));
     }},
    {"ops", "A,B,C", "use only these operators, or families of them", false,
     [](Options& o, Text v) { addWords(o.operators, v); }},
    {"exclude-ops", "A,B,C", "use none of these", false, [](Options& o, Text v) { addWords(o.excludedOperators, v); }},
    {"dtypes", "A,B,C", "give the data only these dtypes, such as f16,bf16", false,
     [](Options& o, Text v) { addWords(o.dtypes, v); }},
    {"config", "KEY=VALUE",
     "compile every program so: an option of Inductor, dynamic, fullgraph, mode, or dynamo.NAME; may be repeated",
     false, [](Options& o, Text v) { o.config.push_back(v); }},
    {"focus", "FILE_OR_FOLDER", "steer towards this part of PyTorch, such as _inductor/codegen/cpp.py; may be repeated",
     false, [](Options& o, Text v) { o.focus.push_back(v); }},
    {"baseline", "VERSION_OR_PYTHON", "report only what that PyTorch gets right: the regressions", false,
     [](Options& o, Text v) { o.baseline = v; }},
    {"dump-ir", "", "print the program after each stage and pass of the compiler", false,
     [](Options& o, Text) { o.dumpsIr = true; }},
    {"fail-on-new", "", "exit with 1 if a bug is new, or has come back", false,
     [](Options& o, Text) { o.failOnNew = true; }},
    {"junit", "FILE", "write JUnit XML, in which those bugs are the failures", false,
     [](Options& o, Text v) { o.junit = v; }},
    {"max-memory", "SIZE", "replace a process that holds more than this (default: 6G)", false,
     [](Options& o, Text v) { o.memoryCap = parseBytes(v); }},
    {"max-corpus", "N", "keep at most N programs for each target (default: 10000; merge keeps all)", false,
     [](Options& o, Text v) { o.corpusCap = parseCount(v, 1, UINT64_MAX); }},
    {"slurm", "N", "submit a Slurm job array of N tasks, each with --jobs (default: one for each target)", false,
     [](Options& o, Text v) { o.slurmTasks = parseCount(v, 1, 100'000); }},
    {"exchange", "DIR", "trade findings and programs with other campaigns through this shared folder", false,
     [](Options& o, Text v) { o.exchange = v; }},
    {"task", "NAME", "its name there; started again under that name, it uses what is left of --time", false,
     [](Options& o, Text v) {
       o.task = parseMatching(v, R"(\w[\w.-]{0,99})", "a name of letters, digits and dashes");
     }},
    {"html", "DIR", "write the dashboard there, as static pages", false, [](Options& o, Text v) { o.html = v; }},
    {"pytest", "DIR", "write regression tests there", false, [](Options& o, Text v) { o.pytest = v; }},
    {"pytorch-style", "", "with --pytest, as PyTorch's own suite has them: one class, for any device", false,
     [](Options& o, Text) { o.inPyTorchStyle = true; }},
    {"reported", "URL", "it has been reported there", false,
     [](Options& o, Text v) {
       o.marks.emplace_back(kReported, parseMatching(v, R"(https?://[^\s[:cntrl:]]+)", "an http or https address"));
     }},
    {"ignored", "", "it does not matter", false, [](Options& o, Text) { o.marks.emplace_back(kIgnored, ""); }},
    {"duplicate-of", "ID", "it has the cause of that bug", false,
     [](Options& o, Text v) { o.marks.emplace_back(kDuplicate, v); }},
    {"clear", "", "take its mark away", false, [](Options& o, Text) { o.marks.emplace_back("", ""); }},
    {"host", "ADDRESS", "listen there (default: 127.0.0.1, for this machine only)", false,
     [](Options& o, Text v) { o.host = v; }},
    {"port", "N", "listen on this port, or with 0 on any free one (default: 8350)", false,
     [](Options& o, Text v) { o.port = parseCount(v, 0, UINT16_MAX); }},
    {"reach", "", "only the share reached, with the operators that are missed", false,
     [](Options& o, Text) { o.reach = true; }},
    {"count", "N", "how many programs (default: 10)", false,
     [](Options& o, Text v) { o.count = parseCount(v, 0, UINT64_MAX); }},
    {"size", "N", "operators in each, or 0 for as many as in a campaign (default: 8)", false,
     [](Options& o, Text v) { o.size = parseCount(v, 0, 1000); }},
    {"out", "DIR", "write them there as .graph files (default: print them)", false,
     [](Options& o, Text v) { o.out = v; }},
    {"no-sandbox", "", "run the script unconfined; for your own code only", false,
     [](Options& o, Text) { o.noSandbox = true; }},
    {"allow-read", "PATH", "let the script read this file or folder too; may be repeated", false,
     [](Options& o, Text v) {
       if (!std::filesystem::exists(v)) throw InputError(fmt::format("there is no '{}'", v));
       o.readablePaths.push_back(std::filesystem::absolute(v));
     }},
    {"allow-env", "A,B,C", "let the script see these environment variables too", false,
     [](Options& o, Text v) { addWords(o.passedVariables, v); }},
    {"keep-weights", "", "let the repro hold real weights and data, if the bug needs them", false,
     [](Options& o, Text) { o.keepsWeights = true; }},
    {"versions", "A,B,C", "also try these PyTorch releases, for the first bad and the first fixed one", false,
     [](Options& o, Text v) { o.versions = parseReleases(v); }},
    {"target", "NAME",
     "builtin (tensift's own compiler), torch (torch.compile), triton, export, aoti or onnx; fuzz takes A,B", true,
     [](Options& o, Text v) { o.target = v; }},
    {"torch", "VERSION", "this PyTorch release, installed once from conda-forge or PyPI", true,
     [](Options& o, Text v) { o.torch = v; }},
    {"python", "PATH", "the PyTorch of this interpreter, such as your own build", true,
     [](Options& o, Text v) { o.python = v; }},
    {"patch", "FILE", "that PyTorch with this diff of its Python files, applied to a private overlay", true,
     [](Options& o, Text v) { o.patch = v; }},
    {"backend", "NAME",
     "for torch, a torch.compile backend or module:function (default: inductor); for builtin, interpreter or jit "
     "(default: both)",
     true, [](Options& o, Text v) { o.backend = v; }},
    {"backend-options", "JSON", "the options that torch.compile hands that backend", true,
     [](Options& o, Text v) { o.backendOptions = v; }},
    {"device", "NAME", "where torch runs (default: cpu)", true, [](Options& o, Text v) { o.device = v; }},
    {"import", "MODULE", "load this plug-in into torch first; may be repeated", true,
     [](Options& o, Text v) { o.imports.push_back(parseModule(v)); }},
    {"fault", "NAME", "plant a fault in builtin, or all of them; may be repeated", false,
     [](Options& o, Text v) { o.faults.push_back(v); }},
    {"without", "PASS", "switch off a pass of builtin; may be repeated", false,
     [](Options& o, Text v) { o.without.push_back(v); }},
    {"timeout", "DURATION",
     "when a program counts as hanging (default: 10s on builtin, 2m on torch), or a script is stopped (5m)", false,
     [](Options& o, Text v) { o.timeoutSeconds = parseDuration(v); }},
    {"jobs", "N", "workers in all, at least one for each target (default: all cores; 1 to minimize a small graph)",
     true, [](Options& o, Text v) { o.jobs = parseCount(v, 1, 4096); }},
    {"seed", "N", "start of the random choices (default: a new one)", true,
     [](Options& o, Text v) { o.seed = parseCount(v, 0, UINT64_MAX); }},
    {"workdir", "DIR", "the work folder (default: tensift-out)", true, [](Options& o, Text v) { o.workdir = v; }},
    {"json", "", "print one JSON value", true, [](Options& o, Text) { o.json = true; }},
    {"help", "", "print this", true, [](Options& o, Text) { o.help = true; }},
};

po::options_description describe(const Command& command, bool withAllShared) {
  po::options_description description("Options", kHelpWidth);
  for (const OptionRow& row : kOptions) {
    const bool isListed = std::ranges::count(command.options, row.name) > 0 || row.name == "json" || row.name == "help";
    if (!isListed && !(withAllShared && row.isShared)) continue;
    const std::string names = row.name == "help" ? "help,h" : std::string(row.name);
    if (row.value.empty()) {
      description.add_options()(names.c_str(), std::string(row.help).c_str());
    } else {
      description.add_options()(names.c_str(), po::value<std::string>()->value_name(std::string(row.value)),
                                std::string(row.help).c_str());
    }
  }
  return description;
}

std::vector<po::option> split(const Command& command, const std::vector<std::string>& arguments) {
  const po::options_description description = describe(command, true);
  try {
    // No abbreviations: one that works today would break when an option is added.
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(arguments).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> known;
    for (const auto& option : description.options()) known.push_back("--" + option->long_name());
    throw InputError(fmt::format("{} has no option '{}'{}", command.name, error.get_option_name(),
                                 suggestion(error.get_option_name(), known)));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

}  // namespace

Options parseOptions(const Command& command, const std::vector<std::string>& arguments) {
  Options options;
  const auto divider = command.runsScripts ? std::ranges::find(arguments, "--") : arguments.end();
  if (divider != arguments.end()) options.scriptArguments.assign(divider + 1, arguments.end());
  for (const po::option& given : split(command, {arguments.begin(), divider})) {
    const std::string value = given.value.empty() ? "" : given.value.front();
    if (given.position_key >= 0) {
      if (command.operand.empty() || (given.position_key > 0 && !command.operand.ends_with("...")))
        throw InputError(fmt::format("unexpected argument '{}'{}", value,
                                     command.runsScripts ? "; a script's own go after --" : ""));
      options.operand = options.operands.emplace_back(value);
      continue;
    }
    const OptionRow& row = *std::ranges::find(kOptions, given.string_key, &OptionRow::name);
    try {
      if (value.empty() && !row.value.empty()) throw InputError("it cannot be empty");
      row.set(options, value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--{}: {}", row.name, error.what()));
    }
  }
  if (options.operand.empty() && !command.operand.empty() && !command.operand.starts_with('[') && !options.help) {
    throw InputError(fmt::format("usage: tensift {} {} [options]", command.name, command.operand));
  }
  return options;
}

std::string helpFor(const Command& command) {
  std::ostringstream options;
  options << describe(command, false);
  return fmt::format("Usage: tensift {} {}{}[options]\n\n{}\n\n{}", command.name, command.operand,
                     command.operand.empty() ? "" : " ", command.details, options.str());
}

double parseDuration(std::string_view text) {
  static const std::map<char, double> kUnits{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  double seconds = 0;
  for (const char* next = text.begin(); next != text.end();) {
    double amount = 0;
    const auto [end, error] = std::from_chars(next, text.end(), amount, std::chars_format::fixed);
    // A bare number is seconds, but "1h30" could as well mean minutes.
    const char unit = end != text.end() ? *end : next == text.begin() ? 's' : '?';
    if (error != std::errc() || !std::isfinite(amount) || amount < 0 || !kUnits.contains(unit)) {
      seconds = 0;
      break;
    }
    seconds += amount * kUnits.at(unit);
    next = end == text.end() ? end : end + 1;
  }
  if (seconds <= 0) throw InputError(fmt::format("'{}' is not a duration such as 90s, 2m or 1h30m", text));
  return seconds;
}

}  // namespace tensift
