import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fadm
from fadm.datasets.classes import check_near_misses, look_alike, read_class_map


def manifest(folder, name, labels, **columns):
    (folder / name).parent.mkdir(exist_ok=True)
    paths = [f"{number}.jpg" for number in range(len(labels))]
    pd.DataFrame({"path": paths, "label": labels, **columns}).to_csv(folder / name, index=False)
    return folder / name


def test_sources_are_joined_and_keep_their_groups_and_names_apart(tmp_path):
    first = manifest(tmp_path, "a/train.csv", ["Brown Spot"] * 2, group=[1, 1], source=["x", "y"])
    second = manifest(tmp_path, "b/train.csv", ["brown_spot", "rust"], group=[1, 2], Plot=[7, 8])
    data = fadm.load_dataset([first, second])
    assert list(data.labels) == ["Brown Spot"] * 3 + ["rust"]
    assert list(data.column("source")) == ["a/train"] * 2 + ["b/train"] * 2
    assert list(pd.factorize(data.groups)[0]) == [0, 0, 1, 2]
    assert len(set(data.names)) == 4
    assert list(data.columns["input_source"]) == ["x", "y", "", ""]
    assert {str(first), str(second)} <= set(data.input_files())
    with pytest.raises(fadm.InputError, match="given twice"):
        fadm.load_dataset([first, tmp_path / "b/../a/train.csv"])


def test_a_zip_stays_unpacked_while_it_is_one_of_the_sources(tmp_path, leaves):
    archive = shutil.make_archive(tmp_path / "packed", "zip", leaves)
    data = fadm.load_dataset([archive, leaves])
    assert fadm.GistFeatures().transform(data.paths[:1]).shape[0] == 1


def test_a_class_map_renames_merges_and_leaves_out(tmp_path):
    data = manifest(tmp_path, "a.csv", ["Leaf Blast", "neck blast", "healthy", "rust"])
    (tmp_path / "map.csv").write_text("From;To\nleaf_blast;blast\nNeck Blast;Blast\nHealthy;\n")
    mapped = fadm.load_dataset(data, classes=tmp_path / "map.csv")
    assert [label.lower() for label in mapped.labels] == ["blast", "blast", "rust"]
    assert len(set(mapped.labels)) == 2
    assert mapped.left_out == {"2.jpg": "the class map leaves out healthy"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("from,to\na,b\nA,c\n", "line 3.*two new names"),
        ("from,into\na,b\n", "no 'to' column"),
        ("from,to\n,b\n", "line 2"),
    ],
)
def test_a_bad_class_map_is_refused_by_its_line(tmp_path, text, cause):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(fadm.InputError, match=cause):
        read_class_map(tmp_path / "map.csv")


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("blast", "Leaf Blast", True),
        ("Bacterialblight", "Bacterial Leaf Blight", True),
        ("LeafBlast", "Rice___Blast", True),
        ("brown-spot", "Brown Spots", True),
        ("Healthy Rice Leaf", "healthy", True),
        ("Hispa", "Hsipa", False),
        ("Sheath Blight", "bacterial_blight", False),
        ("Leaf smut", "Leaf scald", False),
        ("blast", "blight", False),
        ("class1", "class2", False),
        ("稻瘟病", "白叶枯病", False),
    ],
)
def test_names_that_look_alike(one, other, alike):
    assert look_alike(one, other) == look_alike(other, one) == alike


def test_the_map_in_the_refusal_settles_it(tmp_path):
    first = manifest(tmp_path, "a.csv", ["Leaf Blast", "=spot, brown", "scald"])
    second = manifest(tmp_path, "b.csv", ["blast", "=spot, brown"])
    with pytest.raises(fadm.InputError, match="'Leaf Blast' in a and 'blast' in b") as refusal:
        fadm.load_dataset([first, second])
    table = str(refusal.value).split("\n\n")[1]
    assert '"=' not in table
    (tmp_path / "classes.csv").write_text(table)
    data = fadm.load_dataset([first, second], classes=tmp_path / "classes.csv")
    assert set(data.labels) == {"Leaf Blast", "=spot, brown", "scald"}
    apart = fadm.load_dataset(
        [first, second], classes={"blast": "blast", "Leaf Blast": "Leaf Blast"}
    )
    assert len(set(apart.labels)) == 4


@given(st.sets(st.text("abc _", min_size=1, max_size=6), max_size=5))
def test_one_sources_own_classes_are_never_near_misses(names):
    assert check_near_misses({"a": names, "b": sorted(names)[:2]}) is None


def test_feature_tables_join_by_their_columns_names(tmp_path):
    for name, text in (
        ("a", "label,x,y\np,1,2\n"),
        ("b", "label,y,x\nq,4,3\n"),
        ("c", "label,x\np,1"),
    ):
        (tmp_path / f"{name}.csv").write_text(text)
    data = fadm.load_dataset([tmp_path / "a.csv", tmp_path / "b.csv"])
    np.testing.assert_array_equal(data.features, [[1, 2], [3, 4]])
    with pytest.raises(fadm.InputError, match="feature 'y'"):
        fadm.load_dataset([tmp_path / "a.csv", tmp_path / "c.csv"])


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["1", "1.0", "1.0", "3,0", "3", "01"], ["1", "1", "1", "3", "3", "01"]),
        (["Tx", "Tx.", "\uff34\uff58", "T\u200bx", "Tx"], ["Tx"] * 5),
        (["2.50", "2.5", "1,000", "1"], ["2.5", "2.5", "1,000", "1"]),
        (["2.1", "2.10", "2.2", "2.20"], ["2.1", "2.10", "2.2", "2.20"]),
        (["IR 64", "ir_64", "IR 64", "1_11", "11_1"], ["IR 64"] * 3 + ["1_11", "11_1"]),
    ],
)
def test_one_rule_for_names_holds_in_every_column_that_groups(cells, names):
    table = pd.DataFrame({"path": "a.jpg", "label": cells, "group": cells, "farm": cells})
    data = fadm.load_dataset(table, features=False, labelled=False)
    assert list(data.labels) == list(data.groups) == list(data.column("farm")) == names


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ({"Leaf Blst": "blast"}, "no class 'Leaf Blst'. The nearest is 'Leaf Blast'"),
        ({"Leaf Blast": "blast", "helthy": None}, "The nearest is 'healthy'"),
        ({"Leaf Blast": "blast", "healthy": None, "rust": "rust"}, "no class 'rust'"),
    ],
)
def test_a_class_map_row_that_matches_nothing_is_refused(tmp_path, classes, cause):
    data = manifest(tmp_path, "a.csv", ["Leaf Blast", "healthy"])
    with pytest.raises(fadm.InputError, match=cause):
        fadm.load_dataset(data, classes=classes)


def test_a_map_that_lists_every_class_may_serve_other_sources_too(tmp_path):
    data = manifest(tmp_path, "a.csv", ["Leaf Blast", "healthy"])
    classes = {"Leaf Blast": "blast", "healthy": "healthy", "LB": "blast", "smut": None}
    assert list(fadm.load_dataset(data, classes=classes).labels) == ["blast", "healthy"]
