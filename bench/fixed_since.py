"""Lists the bugs of a work folder that a newer PyTorch has fixed, which takes no label of ours."""

import argparse

from harness import print_heading, print_row, tensift

DEEP = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir")
    parser.add_argument("--torch", required=True, help="the newer release")
    parser.add_argument("--deep", action="store_true", help="only those of three operators or more, on ordinary inputs")
    parser.add_argument("--baseline", help="the folder's own release, to ask of each graph whether its fix is complete")
    parser.add_argument("--time", default="1m", help="for each such search")
    options = parser.parse_args()
    newer = ["--torch", options.torch, "--workdir", options.workdir]
    bugs = [
        bug
        for bug in tensift("list", "--workdir", options.workdir)
        if not options.deep
        or (bug["minimized"] and bug["ops_after"] >= DEEP and "ordinary inputs" in bug["priority_reason"])
    ]
    fixed = {each["id"] for each in tensift("retest", *newer) if each["status"] == "fixed"}
    print_heading("bug", "signature", "generator", "fix")
    for bug in (bug for bug in bugs if bug["id"] in fixed):
        around = ["--around", bug["id"], "--baseline", options.baseline, "--time", options.time]
        fix = tensift("fuzz", *around, *newer)["fix"] if options.baseline and bug.get("graph") else ""
        print_row(bug["id"], bug["signature"].replace("|", "/"), bug.get("generator", ""), fix)
    print_row("fixed", f"{sum(bug['id'] in fixed for bug in bugs)} of {len(bugs)}", "", "")


if __name__ == "__main__":
    main()
