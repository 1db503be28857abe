"""Check the solver's opening book for Order and Chaos by fresh searches, or build it again."""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--every", type=int, default=1, metavar="N", help="prove only one in N of the last moves (default: all)")
    add("--rebuild", metavar="FILE.txt.gz", help="build a book, save it here, and check it in place of the shipped one")
    add("--overwrite", action="store_true", help="replace that file if it exists")


def run(arguments: argparse.Namespace) -> int:
    from chaoszoo import checks
    from chaoszoo.agents.order_and_chaos.solver import book, book_making
    from chaoszoo.envs.registry import make_game
    from chaoszoo.files import check_output, write_atomically

    every, progress = checks.integer("--every", arguments.every, 1, 10**6), sys.stderr.isatty()
    if arguments.rebuild is None:
        moves = book.shipped()
    else:
        check_output(arguments.rebuild, "book", arguments.overwrite)
        moves = book_making.build(progress)
        write_atomically(arguments.rebuild, book.to_bytes(moves))
    faults, notation = book_making.faults(moves, progress, every), make_game("order_and_chaos").action_to_text
    for board in faults:
        print(f"No move, or a wrong one, after: {' '.join(map(notation, board)) or 'the empty board'}")
    proven = "every last move was" if every == 1 else f"one in {every:,} of the last moves was"
    print(f"{len(moves):,} boards, {len(faults):,} faults: every reply was looked up, and {proven} searched afresh.")
    return int(bool(faults))
