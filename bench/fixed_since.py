"""Counts the deep bugs of a work folder that a newer PyTorch has fixed, which takes no label of ours."""

import argparse

from harness import print_heading, print_row, tensift

DEEP = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir")
    parser.add_argument("--torch", required=True, help="the newer release")
    options = parser.parse_args()
    deep = [
        bug
        for bug in tensift("list", "--workdir", options.workdir)
        if bug["minimized"] and bug["ops_after"] >= DEEP and "ordinary inputs" in bug["priority_reason"]
    ]
    print_heading("bug", "generator", f"on {options.torch}")
    statuses = []
    for bug in deep:
        statuses.append(
            tensift("retest", bug["id"], "--torch", options.torch, "--workdir", options.workdir)[0]["status"]
        )
        print_row(bug["signature"].replace("|", "/"), bug.get("generator", ""), statuses[-1])
    print_row("fixed", "", f"{statuses.count('fixed')} of {len(deep)}")


if __name__ == "__main__":
    main()
