"""Print Markdown tables of time and peak memory. docs/speed.md says how they are measured."""

import argparse
import compileall

import radialis
from benchmarks.tables import TABLES, rounded


def print_row(cells):
    print("|", " | ".join(cell if isinstance(cell, str) else rounded(cell) for cell in cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    words = f"keep the rows whose name or table ({', '.join(TABLES)}) has all these words"
    parser.add_argument("words", nargs="*", help=words)
    parser.add_argument("--seed", type=int, default=0, help="of the inputs (default 0)")
    parser.add_argument("--size", choices=["small", "large"], help="in features and cores (default: both)")
    parser.add_argument("--cpu", action="store_true", help="give processor time, for a machine that is not idle")
    options = parser.parse_args()
    compileall.compile_dir(radialis.__path__[0], quiet=1)  # as an installation does
    for title, table in TABLES.items():
        headings, *rows = table(options)
        rows = [row for row in rows if all(word.lower() in f"{title} {row[0]}".lower() for word in options.words)]
        if rows:
            print(f"\n## {title.capitalize()}\n")
            print_row(headings)
            print("|---" * len(headings) + "|")
        for name, measure in rows:
            print_row([name, *measure()])


if __name__ == "__main__":
    main()
