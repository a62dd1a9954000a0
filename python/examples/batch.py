"""Asks one question of every module in a project, a few at a time, each in a read-only session of its own.

    python batch.py path/to/project --glob 'src/**/*.py' --jobs 4 --model deepseek/deepseek-flash

It prints a line of JSON for each module as it ends, and exits with 1 if any did not complete.
"""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from verbatim_agent import RunOptions, Verbatim, VerbatimError


def main() -> int:
    parser = argparse.ArgumentParser(description="Ask one question of every module in a project.")
    parser.add_argument("project", type=Path)
    parser.add_argument("--glob", default="**/*.py")
    parser.add_argument("--question", default="What is its most likely bug? Answer in two sentences.")
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    args = parser.parse_args()

    modules = sorted(path.relative_to(args.project) for path in args.project.glob(args.glob) if path.is_file())
    if not modules:
        parser.error(f"nothing in {args.project} matches {args.glob}")
    if args.jobs < 1:
        parser.error("--jobs must be at least 1")
    options = RunOptions(cwd=args.project, model=args.model, base_url=args.base_url, sandbox="read-only", max_steps=20)

    completed, costs = 0, []
    # Verbatim comes second so that it closes first. On Ctrl-C the pool would otherwise wait for every module.
    with ThreadPoolExecutor(args.jobs) as pool, Verbatim() as verbatim:
        ask = partial(verbatim.run, **options)
        turns = {pool.submit(ask, f"Read {module}. {args.question}"): module for module in modules}
        for turn in as_completed(turns):
            result = turn.result()
            print(json.dumps({"module": str(turns[turn]), **result}), flush=True)
            completed += result["status"] == "completed"
            costs.append(result["usage"]["usd"])

    cost = "an unknown cost" if None in costs else f"${sum(usd or 0 for usd in costs):.4f}"
    print(f"{completed} of {len(modules)} modules completed, for {cost}.", file=sys.stderr)
    return 0 if completed == len(modules) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except VerbatimError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
