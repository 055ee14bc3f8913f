#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace tensift {
namespace {

const std::vector<Command> kCommands{
    {"fuzz",
     "",
     "look for bugs, and minimize and store each",
     "Generates and mutates programs, on both targets unless --target names one, and goes on from what the\n"
     "work folder holds. Ctrl-C stops it and keeps everything found.\n\n"
     "  tensift fuzz --time 2m\n"
     "  tensift fuzz --time 8h --target torch --torch 2.9.1\n"
     "  tensift fuzz --time 8h --slurm 32\n"
     "  tensift fuzz --time 1h --python .venv/bin/python --focus _inductor/lowering.py --baseline 2.14.1",
     {"time",       "runs",       "no-seeds", "no-guidance", "fail-on-new", "ops",    "exclude-ops", "dtypes",
      "config",     "focus",      "baseline", "target",      "torch",       "python", "backend",     "device",
      "import",     "fault",      "without",  "timeout",     "jobs",        "seed",   "workdir",     "junit",
      "max-memory", "max-corpus", "slurm",    "exchange",    "task"},
     fuzzCommand},
    {"run",
     "FILE.graph",
     "run one program and give its verdict",
     "Runs the program eagerly and compiled, and stores nothing. Exits with 1 for a crash, a mismatch or a\n"
     "timeout. The target is builtin, unless an option asks for torch.\n\n"
     "  tensift run examples/unfold_attention_roll.graph --torch 2.9.1",
     {"target", "torch", "python", "backend", "device", "import", "fault", "without", "dump-ir", "timeout"},
     runCommand},
    {"triage",
     "FILE",
     "from a script or a pasted report to a minimal, bisected report",
     "Finds the program in a Python script, a notebook or the text of an issue (- is standard input), runs it\n"
     "in a sandbox, and compares each call of a compiled function with eager. A bug is minimized, bisected,\n"
     "and stored with a repro and a report. What follows -- goes to the script.\n\n"
     "  tensift triage issue.md --torch 2.9.1\n"
     "  tensift triage train.py --python .venv/bin/python --timeout 2m -- --batch-size 8",
     {"torch", "python", "backend", "import", "timeout", "no-sandbox", "keep-weights", "versions", "jobs", "workdir"},
     triageCommand,
     true},
    {"minimize",
     "FILE.graph",
     "shrink a failing program and store its report",
     "Reduces the program while it fails the same way, and stores it with a repro and a report. The file\n"
     "itself stays as it is. The target is builtin, unless an option asks for torch.\n\n"
     "  tensift minimize big.graph --torch 2.9.1",
     {"target", "torch", "python", "backend", "device", "import", "fault", "without", "timeout", "jobs", "workdir"},
     minimizeCommand},
    {"bisect",
     "ID|FILE",
     "the stage at fault, a workaround, the releases affected",
     "Finds the first stage of the compiler that shows the bug, and a setting that makes it go away. A stored\n"
     "bug runs on its own target, and its report is brought up to date; for a graph or a script nothing is stored.\n\n"
     "  tensift bisect 3f2a --versions 2.9.1,2.12.1,2.14.1\n"
     "  tensift bisect examples/permute_index_fill.graph --torch 2.9.1",
     {"target", "torch", "python", "backend", "device", "import", "fault", "without", "timeout", "no-sandbox",
      "versions", "workdir"},
     bisectCommand,
     true},
    {"list",
     "",
     "the stored bugs, as a table",
     "Lists the bugs in the work folder, one line for each signature.",
     {"workdir"},
     listCommand},
    {"show",
     "ID",
     "one stored bug in detail",
     "Shows a bug's error, graph and files. The start of an id is enough.",
     {"workdir"},
     showCommand},
    {"report",
     "[ID]",
     "a stored bug's report as Markdown; or static pages, or tests",
     "Prints the report. tensift never files it anywhere: read it, and file it yourself.\n\n"
     "  tensift report 3f2a\n"
     "  tensift report --html pages\n"
     "  tensift report --pytest regressions",
     {"html", "pytest", "workdir"},
     reportCommand},
    {"serve",
     "",
     "the dashboard, for a browser",
     "Shows the bugs, the new ones first, and how the last campaigns went. It only reads, and works beside a\n"
     "running campaign.",
     {"host", "port", "workdir"},
     serveCommand},
    {"mark",
     "ID",
     "say that a bug is reported, ignored or a duplicate",
     "A marked bug is listed after the new ones, and campaigns spend no more time on it.\n\n"
     "  tensift mark 3f2a --duplicate-of 91bc",
     {"reported", "ignored", "duplicate-of", "clear", "workdir"},
     markCommand},
    {"retest",
     "[ID]",
     "stored bugs on another PyTorch: fixed, still there, changed",
     "Runs each stored bug, or one, and keeps the result. Without options each runs on its own target.\n\n"
     "  tensift retest --torch 2.16.0",
     {"target", "torch", "python", "backend", "device", "import", "fault", "without", "timeout", "no-sandbox",
      "fail-on-new", "junit", "workdir"},
     retestCommand},
    {"merge",
     "DIR...",
     "take other work folders into this one",
     "Takes in the bugs, marks, corpora and history of work folders, or of a folder through which tasks trade.\n"
     "Neither their order nor merging again changes the result.\n\n"
     "  tensift merge monday tuesday --workdir week",
     {"max-corpus", "workdir"},
     mergeCommand},
    {"generate",
     "",
     "sample programs as the fuzzer would",
     "Writes random programs, of which a few in a hundred are invalid on purpose.\n\n  tensift generate --count 100 "
     "--out samples --seed 1",
     {"count", "size", "out", "ops", "exclude-ops", "dtypes", "config", "seed"},
     generateCommand},
    {"ops",
     "",
     "the operators that the generator uses",
     "Lists the catalogue, and says what share of Inductor's lowerings and decompositions it reaches, which\n"
     "takes a few seconds. A .graph file may hold any other ATen operator too.",
     {"reach", "torch", "python"},
     opsCommand},
    {"faults", "", "the faults that can be planted in builtin", "Lists what --fault takes.", {}, faultsCommand},
};

std::string overview() {
  std::string text =
      "tensift finds bugs in tensor compilers, shrinks each to a few operators, and writes its report.\n\n"
      "Usage: tensift COMMAND [options]\n\n";
  for (const Command& command : kCommands) {
    text += fmt::format("  {:<21}{}\n", fmt::format("{} {}", command.name, command.operand), command.summary);
  }
  return text +
         "\nStart with 'tensift fuzz --time 2m' or 'tensift triage script.py'.\n"
         "'tensift COMMAND --help' lists a command's options.\n"
         "Exit status: 0 done, 1 run saw a bug, 2 bad input or usage, 3 the set-up failed.\n";
}

const Command* findCommand(std::string_view name) {
  const auto found = std::ranges::find(kCommands, name, &Command::name);
  return found == kCommands.end() ? nullptr : &*found;
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview());
    return kBadInput;
  }
  if (arguments[0] == "help") arguments[0] = "--help";
  // Options may come before the command.
  const auto name = arguments[0].starts_with('-') ? std::ranges::find_if(arguments, findCommand) : arguments.begin();
  if (name == arguments.end() && (arguments[0] == "--help" || arguments[0] == "-h")) {
    fmt::print("{}", overview());
    return kDone;
  }
  const Command* command = name == arguments.end() ? nullptr : findCommand(*name);
  if (command == nullptr) {
    std::vector<std::string> names;
    names.reserve(kCommands.size());
    for (const Command& known : kCommands) names.emplace_back(known.name);
    const std::string hint = suggestion(arguments[0], names);
    throw InputError(fmt::format("there is no command '{}'{}", arguments[0], hint.empty() ? "; see --help" : hint));
  }
  arguments.erase(name);
  const Options options = parseOptions(*command, arguments);
  if (!options.help) return command->run(options);
  fmt::print("{}", helpFor(*command));
  return kDone;
}

int fail(ExitStatus status, std::string_view cause) {
  fmt::print(stderr, "tensift: {}\n", cause);
  return status;
}

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) {
  using namespace tensift;
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const Interrupted&) {
    return fail(kInterrupted, "interrupted");
  } catch (const std::exception& error) {
    return fail(kSetupFailed, error.what());
  }
}
