"""`fadm demo`."""

from fadm.cli.common import show, work_with
from fadm.cli.options import Jobs, NoCache, Out, Seed


def demo(out: Out, seed: Seed = 0, jobs: Jobs = -1, no_cache: NoCache = False) -> None:
    """Draw synthetic leaves of six classes, and compare the models on them."""
    from fadm.workflows.demo import run_demo

    with work_with(jobs, not no_cache) as work:
        printout = run_demo(out, seed, work=work)
    show(printout)
