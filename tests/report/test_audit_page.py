from dataclasses import replace

from made_up import made_up_audit

from fadm import load_dataset
from fadm.report.audit import AUDIT_FILES, audit_findings, write_audit
from fadm.workflows.audit import audit


def test_each_fault_is_counted():
    text = " ".join(audit_findings(made_up_audit("leaf.png")))
    for words in (
        "12 of the 12 images share a group",
        "2 of the 6 test images (33%) leak",
        "separate the photos of 1 scene",
        "conflict within 1 scene, of 2 images",
        "adds 20.0 points",
        "gives much of the label away",
        "1 file could not be used",
    ):
        assert words in text


def test_a_clean_audit_removes_the_faults_of_the_last(tmp_path, leaves):
    faulty = made_up_audit(next(leaves.glob("*/*")))
    write_audit(faulty, tmp_path)
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[!.]*.*")}
    assert written == {name for name in AUDIT_FILES if "score." not in name}
    tables = ("conflicts", "leaks", "split_scenes", "scores", "suspects")
    clean = replace(faulty, **{name: getattr(faulty, name)[:0] for name in tables})
    write_audit(clean, tmp_path)
    assert not any((tmp_path / f"{name}.csv").exists() for name in tables)
    assert "No leak was found" in (tmp_path / "report.html").read_text("utf-8")


def test_groups_csv_is_a_manifest_of_the_same_images(tmp_path, leaves):
    found = audit(leaves)
    write_audit(found, tmp_path)
    again = load_dataset(tmp_path / "groups.csv")
    assert list(again.paths) == list(found.dataset.paths)
    assert list(again.groups) == list(found.dataset.groups)
    assert str(leaves) not in (tmp_path / "report.html").read_text("utf-8")
