#include "cli/commands/commands.h"

namespace tensift {
namespace {

const std::vector<Command> kCommands{
    {"fuzz",
     "",
     "look for bugs, and minimize and store each",
     "Generates and mutates programs, on builtin, torch and triton unless --target names others, and goes on from what "
     "the\n"
     "work folder holds. Ctrl-C stops it and keeps everything found.\n\n"
     "  tensift fuzz --time 2m\n"
     "  tensift fuzz --time 8h --target torch --torch 2.9.1\n"
     "  tensift fuzz --time 8h --slurm 32\n"
     "  tensift fuzz --time 20m --from train.py --torch 2.16.0 --baseline 2.14.1\n"
     "  tensift fuzz --time 1h --python .venv/bin/python --focus _inductor/lowering.py --baseline 2.14.1\n"
     "  tensift fuzz --around 3f2a --patch fix.diff",
     {"around",      "patch",      "versions",   "backend-options",
      "time",        "runs",       "no-seeds",   "no-guidance",
      "fail-on-new", "generators", "ops",        "exclude-ops",
      "dtypes",      "config",     "focus",      "baseline",
      "target",      "torch",      "python",     "backend",
      "device",      "import",     "fault",      "without",
      "timeout",     "jobs",       "seed",       "workdir",
      "junit",       "max-memory", "max-corpus", "slurm",
      "exchange",    "task",       "from",       "no-sandbox",
      "allow-read",  "allow-env"},
     fuzzCommand,
     true},
    {"run",
     "FILE.graph",
     "run one program and give its verdict",
     "Runs the program eagerly and compiled, and stores nothing. Exits with 1 for a crash, a mismatch or a\n"
     "timeout. The target is builtin, unless an option asks for torch.\n\n"
     "  tensift run examples/unfold_attention_roll.graph --torch 2.9.1",
     {"target", "torch", "python", "patch", "backend", "backend-options", "device", "import", "fault", "without",
      "dump-ir", "timeout"},
     runCommand},
    {"triage",
     "FILE...",
     "from a script or a pasted report to a minimal, bisected report",
     "Finds the program in a Python script, a notebook or the text of an issue (- is standard input), runs it\n"
     "in a sandbox, and compares each call of a compiled function with eager. A bug is minimized, bisected,\n"
     "and stored with a repro and a report. What follows -- goes to the script.\n\n"
     "  tensift triage issue.md --torch 2.9.1\n"
     "  tensift triage train.py --python .venv/bin/python --timeout 2m -- --batch-size 8",
     {"target", "torch", "python", "patch", "backend", "backend-options", "import", "fail-on-new", "junit", "timeout",
      "no-sandbox", "allow-read", "allow-env", "keep-weights", "versions", "jobs", "workdir"},
     triageCommand,
     true},
    {"minimize",
     "FILE.graph",
     "shrink a failing program and store its report",
     "Reduces the program while it fails the same way, and stores it with a repro and a report. The file\n"
     "itself stays as it is. The target is builtin, unless an option asks for torch.\n\n"
     "  tensift minimize big.graph --torch 2.9.1",
     {"target", "torch", "python", "patch", "backend", "backend-options", "device", "import", "fault", "without",
      "timeout", "jobs", "workdir"},
     minimizeCommand},
    {"bisect",
     "ID|FILE",
     "the stage and functions at fault, a workaround, the releases affected",
     "Finds the first stage of the compiler that shows the bug, and a setting that makes it go away. A stored\n"
     "bug runs on its own target, and its report is brought up to date; for a graph or a script nothing is stored.\n\n"
     "  tensift bisect 3f2a --versions 2.9.1,2.12.1,2.14.1\n"
     "  tensift bisect examples/permute_index_fill.graph --torch 2.9.1",
     {"target", "torch", "python", "patch", "backend", "backend-options", "device", "import", "fault", "without",
      "timeout", "no-sandbox", "allow-read", "allow-env", "versions", "workdir"},
     bisectCommand,
     true},
    {"list",
     "",
     "the stored bugs, as a table",
     "Lists the bugs in the work folder, one line for each cause and the most important first. The options filter "
     "them.",
     {"priority", "generators", "target", "backend", "device", "workdir"},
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
     {"html", "pytest", "pytorch-style", "workdir"},
     reportCommand},
    {"serve",
     "",
     "the dashboard, for a browser",
     "Shows the bugs, the new ones first, and how the last campaigns went. It only reads, and works beside a\n"
     "running campaign.",
     {"host", "port", "workdir"},
     serveCommand},
    {"mark",
     "ID...",
     "say that bugs are reported, ignored or duplicates",
     "A marked bug is listed after the new ones, and campaigns spend no more time on it.\n\n"
     "  tensift mark 3f2a --duplicate-of 91bc",
     {"reported", "ignored", "duplicate-of", "clear", "workdir"},
     markCommand},
    {"retest",
     "[ID]",
     "stored bugs on another PyTorch: fixed, still there, changed",
     "Runs each stored bug, or one, and keeps the result. Without options each runs on its own target.\n\n"
     "  tensift retest --torch 2.16.0",
     {"target", "torch", "python", "patch", "backend", "backend-options", "device", "import", "fault", "without",
      "timeout", "no-sandbox", "allow-read", "allow-env", "fail-on-new", "junit", "workdir"},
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
     {"count", "size", "out", "generators", "ops", "exclude-ops", "dtypes", "config", "seed", "torch", "python"},
     generateCommand},
    {"ops",
     "",
     "the operators that the generator uses",
     "Lists the catalogue, and says what share of Inductor's lowerings and decompositions it reaches, which\n"
     "takes a few seconds. A .graph file may hold any other ATen operator too.",
     {"reach", "torch", "python"},
     opsCommand},
    {"doctor",
     "",
     "check the set-up, and say how to mend it",
     "Checks tensift's own compiler, the chosen PyTorch with its C++ compiler, the sandbox, the disks and the store.\n"
     "Exits with 3 if a campaign could not run.",
     {"torch", "python", "backend", "device", "import", "workdir"},
     doctorCommand},
    {"watch",
     "",
     "judge the calls of a running Python, for tensift.check and pytest --tensift",
     "Answers each line of JSON on standard input with one. The Python package starts it; it is not for use by hand.",
     {"python", "keep-weights", "workdir"},
     watchCommand},
    {"completion",
     "SHELL",
     "completion for bash, zsh or fish",
     "Prints a script for the shell to read at its start.\n\n"
     "  source <(tensift completion bash)\n"
     "  tensift completion fish | source",
     {},
     completionCommand},
    {"faults", "", "the faults that can be planted in builtin", "Lists what --fault takes.", {}, faultsCommand},
};

}  // namespace

const std::vector<Command>& commands() { return kCommands; }

}  // namespace tensift
