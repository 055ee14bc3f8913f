"""Fuzzes one target blind for a CPU hour, and counts its verdicts and findings. These stay in the folder to be read."""

import argparse
import json
import subprocess
from collections import Counter

from harness import command_for, interrupt_after, print_heading, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to fuzz.")
    parser.add_argument("target")
    parser.add_argument("--minutes", type=float, default=60, help="of CPU time")
    options, rest = parser.parse_known_args()
    command = command_for("fuzz", "--target", options.target, "--no-seeds", "--jobs", 1, *rest)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        interrupt_after(process, options.minutes * 60)
        summary = json.loads(process.communicate()[0])

    programs = summary["executions"][options.target]
    print_heading("", "count")
    print_row("CPU minutes", round(summary["cpu_seconds"] / 60))
    print_row("programs", programs)
    for verdict, count in summary["verdicts"][options.target].items():
        print_row(verdict, f"{count / programs:.1%}")
    for name, generator in summary["generators"].items():
        print_row(name, "{programs} programs in {cpu_seconds:.0f} s, {bugs} bugs".format(**generator))
    for activity, seconds in summary["activities"].items():
        print_row(f"time for {activity}", f"{seconds / sum(summary['activities'].values()):.0%}")
    print_row("findings unfinished", summary["pending"])
    entries = Counter(
        ("eager" if bug.get("stage") == "eager" else "compiler", bug["priority"]) for bug in summary["bugs"]
    )
    for (culprit, priority), count in sorted(entries.items()):
        print_row(f"entries of {culprit}, {priority} priority", count)


if __name__ == "__main__":
    main()
