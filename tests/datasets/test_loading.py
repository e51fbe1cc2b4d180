import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fadm import InputError, load_dataset
from fadm.datasets import archives
from fadm.datasets.tables import read_table
from fadm.report.table_files import write_table


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x")
    return root


def table(folder, text):
    (folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "t.csv"


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_classes_are_folders_and_litter_is_ignored(tmp_path):
    litter = [
        "__MACOSX/a/1.jpg",
        "a/._1.jpg",
        ".DS_Store",
        "a/Thumbs.db",
        "a/.ipynb_checkpoints/1.png",
    ]
    data = load_dataset(
        tree(tmp_path, "b/2.PNG", "a/1.jpg", "a/day 2/3.jpeg", "cover.png", *litter)
    )
    assert list(data.names) == ["a/1.jpg", "a/day 2/3.jpeg", "b/2.PNG"]
    assert list(data.labels) == ["a", "a", "b"]
    assert data.paths[0] == str(tmp_path / "a/1.jpg")
    assert data.groups is None
    assert data.left_out == {"cover.png": "not in a class folder"}


@pytest.mark.parametrize("layout", ["{s}/{c}", "Rice/Rice/{s}/{c}", "{c}/{s}", "{s}/{s}/{c}"])
def test_splits_and_wrappers_are_not_classes(layout, tmp_path):
    names = [layout.format(s=s, c=c) + "/1.jpg" for s in ("Train", "val", "test") for c in "ab"]
    data = load_dataset(tree(tmp_path, *names))
    found = sorted(zip(data.columns["split"], data.labels, strict=True))
    assert found == [(s, c) for s in ("test", "train", "valid") for c in "ab"]


def test_spellings_of_one_class_are_one_class(tmp_path):
    names = ["train/Brown Spot/1.jpg", "train/Brown Spot/2.jpg", "test/brown_spot/1.jpg"]
    data = load_dataset(tree(tmp_path, *names, "valid/ BrownSpot/1.jpg", "test/Blast/1.jpg"))
    assert set(data.labels) == {"Brown Spot", "Blast"}


@pytest.mark.parametrize(
    "text",
    [
        "path,label,group\na/1.jpg,NA,01\nb/2.jpg,blé,1\n",
        "\ufeffPath;LABEL;Group\r\na\\1.jpg;NA;01\r\n;;\r\nb\\2.jpg;blé;1\r\n",
        "Survey 2026,,\n\n path , label , group\n a/1.jpg , NA , 01\n\nb/2.jpg,blé,1",
        "sep=\t\n\tfilename\tclass\tgroup\n0\ta/1.jpg\tNA\t01\n1\tb/2.jpg\tblé\t1\n",
    ],
)
def test_manifests_as_people_save_them(text, tmp_path):
    data = load_dataset(table(tmp_path, text))
    assert list(data.paths) == [str(tmp_path / "a/1.jpg"), str(tmp_path / "b/2.jpg")]
    assert (list(data.labels), list(data.groups)) == (["NA", "blé"], ["01", "1"])
    assert data.columns.shape == (2, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("path,label\n", "no rows"),
        ("path,label\n1.jpg,a\n2.jpg,\n", "line 3: the label is empty"),
        ("path,label\nleaf, old.jpg,a\n", "line 2: more cells"),
        ("path,label,Label\n1.jpg,a,b\n", "2 columns named 'label'"),
        ("path,label\n1.jpg,blé\n".encode("cp1252"), "CSV UTF-8"),
        ("path,label\n1.jpg,a\n".encode("utf-16"), "CSV UTF-8"),
        ("label,x\na,1\nb,2\nTotal,3\n", "line 4: that row sums up"),
        ("label,x\na,1\nb,\n", "line 3: '' in column 'x'"),
        ("label,x\na,1\nb,n/a\n", "line 3: 'n/a'"),
        ('label,x\na,"1,234"\nb,5\n', "decimals or thousands"),
    ],
)
def test_a_bad_table_gets_a_message_with_its_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_dataset(table(tmp_path, text))


def test_a_feature_table_keeps_the_study_design_out_of_the_features(tmp_path):
    text = "label;area;hue;Plot;block;note\na;1,5;2;1;7;wet\nb;-3;4e-1;2;8;dry\n"
    data = load_dataset(table(tmp_path, text), metadata=["block"])
    assert data.features.to_dict("list") == {"area": [1.5, -3], "hue": [2, 0.4]}
    assert list(data.columns) == ["Plot", "block", "note"]


@given(
    st.lists(
        st.text("=+-@'\",;a1 é", min_size=1).map(lambda text: text.strip() or "a"),
        min_size=1,
    )
)
def test_text_survives_a_table_and_never_starts_a_formula(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(pd.DataFrame({"path": "x", "label": labels}), path)
    assert list(read_table(path)["label"]) == labels
    for cell in pd.read_csv(path, dtype=str)["label"]:
        assert cell[0] not in "=+-@" or float(cell) < 0


@pytest.mark.parametrize("wrapper", ["", "Rice Leaf/"])
def test_a_zip_loads_like_its_folder(wrapper, tmp_path):
    names = [f"{wrapper}a/1.jpg", f"{wrapper}b\\2.jpg", "__MACOSX/a/._1.jpg"]
    data = load_dataset(zipped(tmp_path / "d.zip", {name: name for name in names}))
    assert list(data.labels) == ["a", "b"]
    with open(data.paths[0]) as file:  # noqa: PTH123
        assert file.read() == names[0]


def test_a_manifest_in_a_zip_is_used(tmp_path):
    entries = {"d/m.csv": "path,label,group\nimg/1.jpg,blast,7", "d/img/1.jpg": "x"}
    data = load_dataset(zipped(tmp_path / "d.zip", entries))
    assert (list(data.labels), list(data.groups)) == (["blast"], ["7"])


@pytest.mark.parametrize("name", ["../out.jpg", "a/../../out.jpg", "{}/out.jpg", "C:\\out.jpg"])
def test_no_entry_is_written_outside_the_archives_folder(name, tmp_path, empty_cache):
    with pytest.raises(InputError, match="outside its own folder"):
        load_dataset(zipped(tmp_path / "d.zip", {"a/1.jpg": "x", name.format(tmp_path): "x"}))
    assert not list(tmp_path.rglob("*.jpg"))


def test_an_archive_past_the_limit_is_not_unpacked(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="The limits are"):
        load_dataset(zipped(tmp_path / "d.zip", {"a/1.jpg": bytes(2000)}))
    assert not empty_cache.exists()


def test_only_the_latest_archives_are_kept(tmp_path, empty_cache):
    for number in range(5):
        load_dataset(zipped(tmp_path / "d.zip", {"a/1.jpg": str(number)}))
    kept = sorted(path.read_text() for path in empty_cache.rglob("*.jpg"))
    assert len(kept) == archives.ARCHIVES_KEPT
    assert kept[-1] == "4"


@pytest.mark.parametrize(
    ("files", "source", "message"),
    [
        ([], ".", "holds no images"),
        ([], "gone", "does not exist"),
        (["1.jpg"], ".", "not in class folders"),
        (["1.jpg"], "1.jpg", "is one image"),
        (["d.zip"], "d.zip", "cannot be unpacked"),
    ],
)
def test_what_is_no_dataset_is_explained(files, source, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_dataset(tree(tmp_path, *files) / source)


def test_the_real_sets_load(shared):
    assert len(load_dataset(shared / "data/bd")) == 1652
    six = load_dataset(shared / "data/bd-six.csv")
    assert (len(six), len(set(six.labels)), len(set(six.groups))) == (1320, 6, 639)


@pytest.mark.parametrize("layout", ["{v} Images/{c}", "{c}/{v}"])
def test_original_and_augmented_folders_are_not_classes(layout, tmp_path):
    names = [layout.format(v=v, c=c) + "/1.jpg" for v in ("Original", "Augmented") for c in "ab"]
    assert sorted(load_dataset(tree(tmp_path, *names)).labels) == list("aabb")


def test_two_levels_that_could_each_be_the_classes_are_not_guessed(tmp_path):
    tree(tmp_path, *(f"{site}/{label}/1.jpg" for site in ("hill", "plain") for label in "ab"))
    with pytest.raises(InputError, match="could be hill, plain or their subfolders a, b"):
        load_dataset(tmp_path)


def test_a_macs_zip_keeps_its_names(tmp_path):
    path = zipped(tmp_path / "d.zip", {"blXX/1.jpg": "x", "ধান/1.jpg": "x"})
    path.write_bytes(path.read_bytes().replace(b"blXX", "blé".encode()))
    assert set(load_dataset(path).labels) == {"blé", "ধান"}


def test_an_archive_in_use_outlasts_later_ones_and_a_cleared_cache(tmp_path, empty_cache):
    paths = load_dataset(zipped(tmp_path / "d.zip", {"a/1.jpg": "first"})).subset([0]).paths
    code = "import sys, fadm.engine.cache as c; c.clear_cache()"
    for number in range(4):
        load_dataset(zipped(tmp_path / "d.zip", {"a/1.jpg": str(number)}))
    subprocess.run([sys.executable, "-c", code], check=True)
    assert [str(path) for path in empty_cache.rglob("*.jpg")] == list(paths)


def test_a_notebook_shows_each_classs_photos_and_groups_as_text(tmp_path):
    (path := tmp_path / "m.csv").write_text("path,label,group\n1.jpg,<i>,a\n2.jpg,<i>,a\n3.jpg,b,c")
    html = "".join(load_dataset(path)._repr_html_().split())
    assert "<td>&lt;i&gt;</td><td>2</td><td>1</td>" in html


def test_a_header_in_words_is_understood(tmp_path):
    data = load_dataset(table(tmp_path, "File Name,Class,Leaf Mask\n1.jpg,a,1.png\n"))
    assert (data.names[0], data.mask_paths("leaf_mask")) == ("1.jpg", [str(tmp_path / "1.png")])


@pytest.mark.parametrize("separator", ",;")
def test_titles_that_a_spreadsheet_wrapped_are_one_header(tmp_path, separator):
    titles = [f'"band\r\n{k}"' for k in range(30)] + ['"plant\nheight"', "label"]
    rows = [titles, *([f"{k}.5"] * 31 + ["xy"[k]] for k in range(2))]
    (tmp_path / "t.csv").write_bytes("\r\n".join(map(separator.join, rows)).encode())
    data = load_dataset(tmp_path / "t.csv", target="plant height", task="numbers")
    assert list(data.features) == [f"band {k}" for k in range(30)]
    assert list(data.labels) == ["0.5", "1.5"]
