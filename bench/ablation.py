"""Measures the shipped weights on applications that they were not fitted on, and what each signal adds there.

    python -m bench.ablation --clones DIR NAME... [--cache DIR]

A case is a commit's message, searched in the whole tree of its parent. The commits are the latest 30 of each
application that have five words or more, change one to three source files, and are no chores. A signal adds what is
lost when its weight is zero, with the same candidates and the other weights as they are. The 95% interval is of the
paired differences, with the cases taken as independent.

The manual's figures are of BookStackApp/BookStack 6f1c54d, dotnet/eShop 5624ad5, fastapi/full-stack-fastapi-template
68adb40, gothinkster/golang-gin-realworld-example-app 728cb04, spiral-project/ihatemoney 52e5720, sissbruecker/linkding
65813a7, lobsters/lobsters 57268d7, lujakob/nestjs-realworld-example-app c1c2cc4, hagopj13/node-express-boilerplate
179ae84, android/nowinandroid d6abd6d, launchbadge/realworld-axum-sqlx f1b2565 and spring-projects/spring-petclinic
edf4db2. Their cases have no stack trace and rarely name a file, so they cannot judge `frame`, `mention` and `named`.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from bench.ranking import print_gains, print_table, sample, scored, views
from bench.search_cases import application_cases
from sidecar.index.search import ranking

SHIPPED = ranking.WEIGHTS["words"]


def without(signal):
    return ranking.Weights(*({name: part[name] for name in part if name != signal} for part in SHIPPED))


def report(samples):
    scores = [scored(measured, SHIPPED) for measured in samples]
    by_application = defaultdict(list)
    for measured, score in zip(samples, scores, strict=True):
        by_application[measured.title].append(score)
    print_table("Application", {**by_application, "All": scores})
    lessened = {name: without(name) for name in SHIPPED.file | SHIPPED.passage}
    print_gains(scores, {name: [scored(case, weights) for case in samples] for name, weights in lessened.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", metavar="NAME", help="an application's folder under --clones")
    parser.add_argument("--clones", type=Path, required=True, help="holds a git clone of each application")
    parser.add_argument("--cache", type=Path, help="keep the index here between runs")
    options = parser.parse_args()
    cases = [case for name in options.names for case in application_cases(name, options.clones)]
    with tempfile.TemporaryDirectory() as scratch:
        searches = views(cases, options.clones, options.cache or Path(scratch))
        report([sample(case.repository, view, case, False) for view, case in searches])


if __name__ == "__main__":
    main()
