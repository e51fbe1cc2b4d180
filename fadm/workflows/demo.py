"""A comparison on synthetic leaves."""

from pathlib import Path

from fadm.datasets.synthetic import CLASSES, write_leaves
from fadm.report.outputs import COMPARISON_FILES, write_claimed
from fadm.report.printouts import comparison_printout
from fadm.support.outputs import claim_folder
from fadm.support.parallel import Work
from fadm.support.printout import Printout
from fadm.workflows.compare import compare


def run_demo(out: Path, seed: int, work: Work) -> Printout:
    """`fadm demo`."""
    leaves = out / f"synthetic-leaves-{seed}"
    output = claim_folder("compare", out, COMPARISON_FILES)
    with claim_folder("demo", leaves, [f"{label}/" for label in CLASSES]).writing() as draft:
        write_leaves(draft, random_state=seed)
    comparison = compare(leaves, random_state=seed, **vars(work))
    write_claimed(comparison, output, work.n_jobs)
    warning = f"The leaves in {leaves} are synthetic: these scores say nothing of real photos."
    return Printout([warning, *comparison_printout(comparison, out).blocks])
