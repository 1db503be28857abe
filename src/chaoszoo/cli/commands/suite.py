"""Regenerate the suite of solved positions that `evaluate --exact` uses, and compare it with the shipped one."""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE.jsonl.gz", help="also save it here")
    parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")


def run(arguments: argparse.Namespace) -> int:
    from chaoszoo.evaluate.exact import suite
    from chaoszoo.files import check_output, write_atomically

    if arguments.out:
        check_output(arguments.out, "suite", arguments.overwrite)
    problems = suite.generate(progress=sys.stderr.isatty())
    if arguments.out:
        write_atomically(arguments.out, suite.to_bytes(problems))
    same = problems == suite.shipped()
    verdict = "the same as" if same else "NOT the same as"
    print(f"Chose and solved {len(problems):,} positions: {verdict} the shipped suite, version {suite.VERSION}.")
    return 0 if same else 1
