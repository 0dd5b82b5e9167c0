import bz2
import gzip
import io
import lzma
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import arff
from sklearn.svm import LinearSVC

from sklearn_noisyml.datasets import load_arff

HEADER = "@relation r\n@attribute a numeric\n@attribute x {0,1}\n@attribute y {0,1}\n@data\n"
XML = '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="y"><label name="x"/></label></labels>'


def load(text, **options):
    return load_arff(io.StringIO(text), **options)


@pytest.mark.parametrize(
    ("labels", "names", "target"),
    [
        (-2, ["x", "y"], [[1, 0]]),
        (["y", "x"], ["y", "x"], [[0, 1]]),
        ("y", ["y"], [[0]]),
        (np.int64(-1), ["y"], [[0]]),
    ],
)
def test_labels_argument_picks_the_columns(labels, names, target):
    bunch = load(HEADER + "5,1,0", labels=labels)
    assert bunch.target_names == names
    assert bunch.target.tolist() == target
    assert bunch.target.dtype.kind == "i"


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("s.arff", bytes),
        ("s_test.ARFF", bytes),
        ("s-train.arff.gz", gzip.compress),
        ("s-train.arff.gz", bytes),
        ("s.arff.bz2", bz2.compress),
        ("s.arff.xz", lzma.compress),
    ],
)
def test_mulan_hierarchy_is_found_beside_the_file(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack((HEADER + "5,1,0").encode()))
    (tmp_path / "s.xml").write_text(XML)
    assert load_arff(tmp_path / name).target_names == ["x", "y"]
    assert load(HEADER + "5,1,0", labels=tmp_path / "s.xml").target_names == ["x", "y"]
    with open(tmp_path / name, "rb") as file:
        assert load_arff(file).target_names == ["x", "y"]


def test_option_and_xml_that_disagree_are_refused(tmp_path):
    (tmp_path / "s.arff").write_text(HEADER.replace("relation r", "relation 'r: -C -1'") + "5,1,0")
    (tmp_path / "s.xml").write_text(XML)
    with pytest.raises(ValueError, match="different labels"):
        load_arff(tmp_path / "s.arff")


@pytest.mark.parametrize(
    ("relation", "names"),
    [
        ("r: -C 1-weka.filters.unsupervised.attribute.Remove-R1", None),
        ("r: -C -1-weka.filters.unsupervised.attribute.Remove-R4", None),
        ("r: -C 1-weka.filters.unsupervised.attribute.Remove-V-R2-4", None),
        ("r: -C 1-weka.filters.unsupervised.attribute.Reorder-R2-last,1", None),
        ("r: -C 1-weka.filters.unsupervised.attribute.Remove-R3,5-last", ["a"]),
        ("r: -C -1-weka.filters.unsupervised.instance.Randomize-S42", ["y"]),
        ("r-weka.filters.unsupervised.attribute.Remove-R1: -C -1", ["y"]),
    ],
)
def test_option_is_trusted_only_if_no_later_filter_can_have_moved_the_labels(relation, names):
    text = HEADER.replace("relation r", f"relation '{relation}'") + "1,1,0"
    if names is None:
        with pytest.raises(ValueError, match=r"Weka's filters.*labels=n"):
            load(text)
    else:
        assert load(text).target_names == names


@pytest.mark.parametrize(
    "xml", ["<labels", '<!DOCTYPE a [<!ENTITY b "x">]><labels><label name="&b;"/></labels>']
)
def test_bad_xml_is_refused(tmp_path, xml):
    (tmp_path / "s.xml").write_text(xml)
    with pytest.raises(ValueError, match="not a Mulan label file"):
        load(HEADER + "5,1,0", labels=tmp_path / "s.xml")


def test_value_left_out_of_a_sparse_row_is_the_first_declared_even_if_that_is_true():
    bunch = load("@attribute f {YES,NO}\n@attribute x {1,0}\n@data\n{}\n{0 NO,1 0}\n{0 ?,1 ?}", labels=-1)
    assert_array_equal(bunch.data.toarray(), [[1], [0], [np.nan]])
    assert_array_equal(bunch.target, [[1], [0], [np.nan]])


def test_missing_nominal_value_is_nan_in_all_its_columns():
    header = "@attribute c {2,'b c',z}\n@attribute a real\n@attribute x {0,1}\n@data\n"
    bunch = load(header + "?,7,1\n'b c',8,0 % it's a comment\n2 9 1", labels=-1)
    assert bunch.feature_names == ["c=2", "c=b c", "c=z", "a"]
    assert_array_equal(bunch.data, [[np.nan] * 3 + [7], [0, 1, 0, 8], [1, 0, 0, 9]])


def test_dense_and_sparse_rows_mix_and_liblinear_takes_the_result():
    bunch = load(HEADER + "5,1,0\n{2 1,0 -3}\n0,0,1", labels=-2)
    assert bunch.data.format == "csr"
    assert bunch.data.toarray().tolist() == [[5], [-3], [0]]
    assert bunch.target.tolist() == [[1, 0], [0, 1], [0, 1]]
    LinearSVC().fit(bunch.data, bunch.target[:, 0])


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        (HEADER + "5,1,0\nfive,1,0", -2, "'a' has the value five on line 7"),
        (HEADER + "1e999,1,0", -2, "finite"),
        (HEADER + "5,2,0", -2, "'x' has the value 2 on line 6"),
        (HEADER + "5,1,0\n5,1,0", 1, "'a' is 5 on line 6"),
        (HEADER + "5,,0", -2, "line 6 has 2 values"),
        (HEADER + "5,1,0,{3}", -2, "weight"),
        (HEADER + "{0 5},{3}", -2, "weight"),
        (HEADER + "{}\n{0 5,3 1}", -2, "line 7 has the index 3"),
        (HEADER + "{0 5,0 6}", -2, "once per row"),
        (HEADER + "{-1 1}", -2, "index -1"),
        (HEADER + "{0 5,1", -2, "line 6"),
        (HEADER + "'5,1,0", -2, "never closed"),
        (HEADER, -2, "no rows"),
        (HEADER + "5,1,0", 0, "count of labels is 0"),
        (HEADER + "5,1,0", 4, "count of labels is 4"),
        (HEADER + "5,1,0", ["z"], "'z'"),
        (HEADER + "5,1,0", "z.xml", "neither a file nor an attribute"),
        (HEADER.replace("numeric", "string") + "a,1,0", -2, "type string"),
        (HEADER.replace("y {0,1}", "y {p,q,r}") + "5,1,p", -2, "a label is"),
        (HEADER.replace("y {", "x {") + "5,1,0", -2, "declared again"),
        ("a,x\n5,1", -1, "line 1"),
    ],
)
def test_bad_file_gets_its_cause(text, labels, message):
    with pytest.raises(ValueError, match=message):
        load(text, labels=labels)


def test_line_numbers_hold_beyond_the_first_block():
    with pytest.raises(ValueError, match="line 40006"):
        load(HEADER + "5,1,0\n" * 40_000 + "5,1,7\n5,1,0", labels=-2)


@pytest.mark.parametrize("name", ["emotions", "scene", "yeast"])
def test_real_dense_sets_match_scipy(data_dir, name):
    path = data_dir / "multilabel" / name / f"{name}-test.arff"
    bunch, (records, _) = load_arff(path), arff.loadarff(path)
    assert_array_equal(bunch.data.T, [records[column] for column in bunch.feature_names])
    assert_array_equal(bunch.target.T, [records[column].astype(int) for column in bunch.target_names])
    assert len(bunch.feature_names) + len(bunch.target_names) == len(records.dtype)


def test_tmc2007_is_never_dense(data_dir):
    path = data_dir / "multilabel" / "tmc2007-500" / "tmc2007-500-test.arff"
    tracemalloc.start()
    bunch = load_arff(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sparse.issparse(bunch.data)
    assert (bunch.data.shape, bunch.target.shape) == ((7077, 500), (7077, 22))
    assert bunch.data.sum() + bunch.target.sum() == path.read_text().count(" 1,") + path.read_text().count(
        " 1}"
    )
    assert peak < 7077 * 500 * 8 / 2
