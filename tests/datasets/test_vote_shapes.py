"""Files whose rows are not single votes, whose labels are not all answers, or whose ids clash."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sklearn_noisyml.datasets import load_arff, load_votes

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PEOPLE = ["ida", "jo", "kim"]
BIRDS = {"p1": ["owl", "owl", "wren"], "p2": ["tit", "tit", "tit"], "p3": ["wren", "owl", "wren"]}
BY_PERSON = {photo: dict(zip(PEOPLE, row, strict=True)) for photo, row in BIRDS.items()}
VOTES = {(photo, who, bird) for photo, row in BY_PERSON.items() for who, bird in row.items()}
LONG = pd.DataFrame(sorted(VOTES), columns=["item", "worker", "label"])
RECORDS = {p: [{"user_id": who, "value": bird} for who, bird in row.items()] for p, row in BY_PERSON.items()}
LISTS = pd.DataFrame({"id": list(BIRDS), "raters": [PEOPLE] * 3, "labels": list(BIRDS.values())})


def as_file(content):
    return io.StringIO(content if isinstance(content, str) else json.dumps(content))


def load(content, **options):
    return load_votes(as_file(content), **options)


def triples(votes):
    return set(map(tuple, votes.to_frame().to_numpy().tolist()))


def labelled(*labels):
    return pd.DataFrame({"item": range(len(labels)), "worker": "ida", "label": labels}).to_csv(index=False)


def folder_of(path, **files):
    for name, content in files.items():
        (path / name).write_text(as_file(content).getvalue())
    return path


SHAPES = {
    "json lists": LISTS.to_json(orient="records", lines=True),
    "python lists": LISTS.to_csv(index=False),
    "spaced lists": LISTS.to_csv(index=False).replace(", ", ",\xa0").replace(']"', '] "'),
    "numpy lists": LISTS.map(lambda cell: np.array(cell) if isinstance(cell, list) else cell).to_csv(),
    "python tuples": LISTS.map(lambda cell: tuple(cell) if isinstance(cell, list) else cell).to_csv(),
    "records": [{"id": photo, "annotations": records} for photo, records in RECORDS.items()],
    "records by question": [{"id": p, "responses": {"bird": records}} for p, records in RECORDS.items()],
    "records by field": [{"id": p, "votes": {"worker": PEOPLE, "label": row}} for p, row in BIRDS.items()],
    "joined": {p: {"annotators": "ida,jo,kim", "annotations": ",".join(row)} for p, row in BIRDS.items()},
    "joined and dict": {p: {"annotators": "ida,jo,kim", "annotations": row} for p, row in BY_PERSON.items()},
    "dict": [{"id": photo, "votes": row} for photo, row in BY_PERSON.items()],
    "keyed by item": BY_PERSON,
    "keyed records": {p: rows[["worker", "label"]].to_dict("records") for p, rows in LONG.groupby("item")},
    "keyed by column": LONG.to_json(),
    "keyed by row": LONG.to_json(orient="index"),
    "wrapped": {"rows": LONG.to_dict("records")},
    "fenced json": f"```json\n{json.dumps(BY_PERSON)}\n```\n",
    "fenced csv": f"```\n{LONG.to_csv(index=False)}```",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_votes(shape):
    assert triples(load(SHAPES[shape])) == VOTES


@pytest.mark.parametrize("shape", ["json lists", "records", "dict", "keyed by item"])
def test_a_file_in_a_folder_may_hold_several_annotators(tmp_path, shape):
    assert triples(load_votes(folder_of(tmp_path, train=SHAPES[shape]))) == VOTES


def test_each_of_argillas_questions_has_its_own_users():
    record = {"id": "p", "bird.responses": ["owl", "tit"], "bird.responses.users": ["jo", "ida"]}
    record |= {"age.responses": ["old"], "age.responses.users": ["kim"]}
    assert triples(load([record], label="bird.responses")) == {("p", "jo", "owl"), ("p", "ida", "tit")}


def test_the_fields_of_one_answer_are_not_annotators(tmp_path):
    with pytest.raises(ValueError, match="not a class"):
        load_votes(folder_of(tmp_path, ida=[{"id": 1, "answer": {"label": "owl", "why": "it hoots"}}]))


def test_a_discarded_record_is_no_vote():
    records = [one | {"status": "discarded" if one["user_id"] == "jo" else "done"} for one in RECORDS["p1"]]
    with pytest.warns(UserWarning, match=r"discarded \(1\)"):
        votes = load([{"id": "p", "label": records}, {"id": "q", "label": []}])
    assert (triples(votes), len(votes)) == ({("p", "ida", "owl"), ("p", "kim", "wren")}, 2)


def test_json_keyed_by_annotator_is_a_survey():
    text = pd.DataFrame(BY_PERSON).drop(columns="p2").to_json(orient="index")
    assert triples(load(text, layout="survey")) == {vote for vote in VOTES if vote[0] != "p2"}


def test_numbers_as_numpy_prints_them_are_lists():
    assert triples(load("id,raters,labels\np,[7 12],[ 0 -3]\n")) == {("p", "7", 0), ("p", "12", -3)}


def test_listed_annotators_may_each_give_tags():
    votes = load([{"id": "p", "raters": ["ida", "jo"], "labels": [["owl", "tit"], []]}])
    assert votes.to_frame()["label"].tolist() == [{"owl", "tit"}, set()]


def test_a_name_with_a_comma_is_one_annotator():
    votes = load('item,rater,label\np,"Ek, Ida","owl,tit"\n', label_separator=",")
    assert triples(votes) == {("p", "Ek, Ida", frozenset({"owl", "tit"}))}


def test_lists_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match=r"record 1.*'labels'.*'raters'"):
        load([{"id": "p", "raters": PEOPLE, "labels": ["owl"]}])


def test_drafts_are_no_votes_and_an_unanswered_record_stays_an_item():
    names = ["id", "bird.responses", "bird.responses.users", "bird.responses.status"]
    rows = [["p1", ["owl", "tit"], ["ida", "jo"], ["draft", "submitted"]], ["p2", None, None, None]]
    with pytest.warns(UserWarning, match=r"draft or discarded \(1\)"):
        votes = load(pd.DataFrame(rows, columns=names).to_json(orient="records"))
    assert (triples(votes), votes.items.tolist()) == ({("p1", "jo", "tit")}, ["p1", "p2"])


def test_lists_with_repeats_and_no_names_are_votes_by_position():
    text = LISTS.drop(columns="raters").to_json(orient="records")
    with pytest.warns(UserWarning, match="each position"):
        assert triples(load(text)) == {(photo, str(PEOPLE.index(who)), bird) for photo, who, bird in VOTES}
    with pytest.warns(UserWarning, match="names a label twice"):
        load(text, layout="wide")


class TestItemOfSeveralColumns:
    TEXT = "page,box,rater,label\n1,12,ida,owl\n11,2,ida,tit\n1,12,jo,owl\n1,2,ida,wren\n"

    def test_ids_are_joined(self):
        votes = load(self.TEXT, item=["page", "box"])
        assert (votes.items.tolist(), list(votes)) == (["1|12", "11|2", "1|2"], ["owl", "tit", "wren"])

    def test_a_bar_in_a_cell_does_not_join_two_items(self):
        assert len(load("a,b,rater,label\nx|y,z,ida,owl\nx,y|z,ida,owl\n", item=["a", "b"])) == 2

    def test_votes_follow_a_multi_index(self):
        index = pd.MultiIndex.from_tuples([(1, 2), (11, 2), (1, 12)])
        votes = load(self.TEXT, item=["page", "box"], items=index)
        assert (votes.items.tolist(), list(votes)) == (index.tolist(), ["wren", "tit", "owl"])

    def test_wide_table(self):
        votes = load("page,ida,box\n1,owl,1\n1,tit,2\n", item=["page", "box"], layout="wide")
        assert triples(votes) == {("1|1", "ida", "owl"), ("1|2", "ida", "tit")}

    def test_a_missing_part_and_a_forgotten_column_are_named(self):
        with pytest.raises(ValueError, match="no item in row 6"):
            load(self.TEXT + ",3,ida,owl\n", item=["page", "box"])
        with pytest.raises(ValueError, match=r"several columns.*item="):
            load(self.TEXT, item="page")


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["0", "-1", "-1.0", "2"], {"missing_label": -1}, [0, 2]),
        (["0", "-1", "2"], {"missing_label": ["-1"]}, [0, 2]),
        (["1", "SKIP", "#N/A", '["Skip"]', "2"], {"missing_label": ["skip", "#N/A"]}, [1, 2]),
        (["2,5", "n/a", "99"], {"missing_label": ("n/a", 99), "scale": "interval"}, [2.5]),
        (["owl|?", "?", "|"], {"missing_label": "?", "label_separator": "|"}, [{"owl"}, set()]),
        (["valid", "invalid", "__invalid__"], {"missing_label": "__invalid__"}, ["valid", "invalid"]),
        (["owl", "pass"], {"missing_label": "pass", "classes": ["owl", "tit"]}, ["owl"]),
    ],
)
def test_markers_are_no_votes_and_their_items_stay(labels, options, expected):
    votes = load(labelled(*labels), **options)
    assert (votes.to_frame()["label"].tolist(), len(votes)) == (expected, len(labels))


def test_a_marker_in_the_columns_of_tags_leaves_the_row_out():
    votes = load("id,rater,x,y\n1,ida,1,0\n1,jo,-1,-1\n", label=["x", "y"], missing_label=-1)
    assert triples(votes) == {("1", "ida", frozenset("x"))}


@pytest.mark.parametrize(
    ("labels", "scale", "named"),
    [
        ([0, 1, -1], "nominal", "-1"),
        ([1, 5, -1], "ordinal", "-1"),
        ([1.5, 7, 999], "interval", "999"),
        (["owl", "tit", "Skipped"], "nominal", "'Skipped'"),
        (["owl", "tit", "N/A"], "nominal", "'N/A'"),
        (["owl", "tit", "-1"], "nominal", "'-1'"),
        (["owl", "__failed__"], "nominal", "'__failed__'"),
    ],
)
def test_a_likely_marker_gets_a_warning_that_names_the_way_out(labels, scale, named):
    with pytest.warns(UserWarning, match=f"missing_label={named}"):
        assert len(load(labelled(*labels), scale=scale).classes) == len(labels)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([-1, 1], {}),
        ([-1, 0, 1], {"scale": "ordinal"}),
        ([-1, 0, 1], {"classes": [-1, 0, 1]}),
        ([-2, -1, 0, 1, 2], {}),
        ([20, 60, 99], {"scale": "interval"}),
        (["valid", "invalid"], {}),
        (["A", "A*", "A+", "C", "C#", "*", "**", "***", "spam", "not spam"], {}),
        (["pop", "K-pop", "pop/rock", "R&B", "R", "good", "very good", "not_good", "1", "1-2", "1.5"], {}),
    ],
)
def test_real_classes_stay_apart_without_a_warning(labels, options):
    assert list(load(labelled(*labels), **options)) == labels


@pytest.mark.parametrize(
    "decorated", ["**owl**", "“Owl”", "`owl`.", "'owl.'", "_owl_", "OWL!!", "«owl»", "owl,", '**"owl"**']
)
def test_a_decorated_answer_takes_the_plain_spelling_even_if_it_is_commoner(decorated):
    with pytest.warns(UserWarning, match="one class"):
        assert list(load(labelled(decorated, decorated, "owl"))) == ["owl"] * 3


def test_decorated_numbers_are_numbers():
    assert list(load(labelled("**4**", '"2.5"'), scale="interval")) == [4, 2.5]


@pytest.mark.parametrize(
    "wordy",
    [
        "Answer: owl",
        "[owl]",
        "<label>owl</label>",
        "owl (fairly sure)",
        "It is owl.",
        "### owl",
        "- owl",
        "1. owl",
        "**owl",
        "\x1b[32mowl\x1b[0m",
        "owl\tsure",
    ],
)
def test_an_answer_that_holds_a_class_gets_a_warning(wordy):
    with pytest.warns(UserWarning, match="and 'owl' are read as two classes"):
        load(labelled(wordy, "owl", "tit"))


def export(order, user, field="photo", first=0):
    """Label Studio's tasks, numbered in the order in which they were imported."""
    results = [{"from_name": "bird", "value": {"choices": [["owl", "tit"][n % 2]]}} for n in order]
    return [
        {"id": id_, "data": {field: f"nest {n}"}, "annotations": [{"completed_by": user, "result": [result]}]}
        for id_, (n, result) in enumerate(zip(order, results, strict=True), first)
    ]


class TestSeveralExports:
    @pytest.mark.parametrize("other", [range(7, -1, -1), range(8, 16)], ids=["reordered", "next batch"])
    def test_equal_ids_for_different_items_get_a_warning(self, tmp_path, other):
        folder = folder_of(tmp_path, a=export(range(8), 1), b=export(other, 2))
        with pytest.warns(UserWarning, match=r"different items \(8 ids\).*nest 0.*item="):
            load_votes(folder)
        assert len(load_votes(folder, item="photo")) == len({*range(8), *other})

    def test_content_is_known_by_recurring_and_notes_are_not_content(self, tmp_path):
        def sheet(order, who):
            columns = {"id": range(8), "caption": [f"nest {n}" for n in order], "label": "owl"}
            return pd.DataFrame(columns).assign(why=[f"{who} saw {n}" for n in order]).to_csv(index=False)

        load_votes(folder_of(tmp_path, ida=sheet(range(8), "ida"), jo=sheet(range(8), "jo")))
        with pytest.warns(UserWarning, match="item='caption'"):
            load_votes(folder_of(tmp_path, jo=sheet(range(7, -1, -1), "jo")))

    def test_files_without_content_that_agree_by_chance_get_a_warning(self, tmp_path):
        def sheet(labels):
            return pd.DataFrame({"id": range(40), "label": labels}).to_csv(index=False)

        load_votes(folder_of(tmp_path, ida=sheet(["owl", "tit"] * 20), jo=sheet(["owl", "tit"] * 20)))
        with pytest.warns(UserWarning, match="chance.*item="):
            load_votes(folder_of(tmp_path, jo=sheet(["owl"] * 20 + ["tit"] * 20)))

    def test_the_same_items_under_new_ids_get_a_warning(self, tmp_path):
        folder = folder_of(tmp_path, a=export(range(8), 1), b=export(range(8), 2, first=8))
        with pytest.warns(UserWarning, match="No id has two votes.*item="):
            load_votes(folder)
        assert len(load_votes(folder, item="photo")) == 8

    def test_times_and_facts_about_annotators_are_not_content(self):
        people, items = np.arange(24) % 8, np.arange(24) // 3
        table = pd.DataFrame({"item": items, "rater": people, "label": items % 2})
        times = [f"1:0{n} PM" for n in (people + items) % 8]
        assert (
            len(load(table.assign(town=[f"town {n}" for n in people], sent=times).to_csv(index=False))) == 8
        )

    def test_exports_joined_into_one_file(self):
        with pytest.warns(UserWarning, match="item='text'"):
            load("id,text,rater,label\n1,It hoots,ida,owl\n1,It sings,jo,tit\n")

    def test_people_who_are_each_user_one(self, tmp_path):
        changed = export(range(4), 1)
        changed[0]["annotations"][0]["result"][0]["value"]["choices"] = ["tit"]
        folder = folder_of(tmp_path, ida=export(range(4), 1), jo=changed)
        with pytest.raises(ValueError, match="annotator='file name'"):
            load_votes(folder)
        votes = load_votes(folder, annotator="file name")
        assert (votes.annotators.tolist(), len(triples(votes))) == (["ida", "jo"], 8)

    def test_an_empty_list_in_a_members_file_is_a_vote_only_on_request(self, tmp_path):
        ida = [{"id": 1, "label": ["owl", "tit"]}, {"id": 2, "label": []}]
        folder = folder_of(tmp_path, ida=ida, jo=[{"id": 1, "label": []}, {"id": 2, "label": ["tit"]}])
        for separator, n_votes in ((None, 2), ("|", 4)):
            with pytest.warns(UserWarning, match="never labelled"):
                assert len(triples(load_votes(folder, label_separator=separator))) == n_votes

    @pytest.mark.parametrize("nothing", ["", "\r\n", "[]"])
    def test_an_empty_file_is_left_out_aloud(self, tmp_path, nothing):
        with pytest.warns(UserWarning, match="boss, which is empty"):
            assert triples(load_votes(folder_of(tmp_path, boss=nothing, rest=LONG.to_csv()))) == VOTES

    @pytest.mark.parametrize(("second", "n_items"), [("OWL", 1), ("TIT", 2)])
    def test_prodigy_asks_one_question_per_proposed_label(self, second, n_items):
        task = {"_input_hash": 5, "answer": "accept"}
        tasks = [
            task | {"label": label, "_task_hash": ord(label[0]), "_session_id": who}
            for label, who in (("OWL", "ida"), (second, "jo"))
        ]
        assert len(load_votes(list(map(as_file, tasks)))) == n_items


@pytest.mark.parametrize(
    ("values", "expected"),
    [(["owl", "tit"], ["owl", "tit"]), (["yes", "yes"], ["first", "second"])],
    ids=["own values", "one value"],
)
def test_mturk_radio_buttons_report_under_their_values(values, expected):
    forms = [[{"first": {values[0]: on}, "second": {values[1]: not on}}] for on in (True, False)]
    batch = pd.DataFrame({"HITId": [1, 2], "WorkerId": "ida", "Answer.taskAnswers": map(json.dumps, forms)})
    assert list(load(batch.to_csv(index=False))) == expected


def test_mturk_writes_braces_for_an_empty_field():
    rows = ["1,ida,Approved,owl,{}", "1,jo,Approved,{},{}", "2,jo,Approved,tit,it was far away"]
    with pytest.warns(UserWarning, match=r"nothing ticked \(1\)"):
        votes = load("\n".join(["HITId,WorkerId,AssignmentStatus,Answer.bird,Answer.why", *rows]))
    assert triples(votes) == {("1", "ida", "owl"), ("2", "jo", "tit")}


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in [("item", "rater", "label"), *rows]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def test_long_ids_that_all_end_in_zeros_get_a_warning():
    load_votes(workbook((5123456789012340, "ida", "owl"), (5123456789012341, "ida", "tit")))
    with pytest.warns(UserWarning, match="15th digit"):
        load_votes(workbook((5123456789012340, "ida", "owl"), (5123456789012350, "ida", "tit")))


def test_a_workbooks_escaped_control_characters_are_decoded():
    votes = load_votes(workbook(("p_x0041_", "ida_x0009_", "owl_x000D_\ntit")), label_separator="\n")
    assert triples(votes) == {("p_x0041_", "ida", frozenset({"owl", "tit"}))}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"owl": [4, 0, 1, 3, 0], "tit": [0, 4, 3, 1, 4]}), "counts of votes"),
        (pd.DataFrame([["owl", "tit", "wren"] * 4] * 3, index=PEOPLE).add_prefix("p"), "layout='survey'"),
    ],
)
def test_a_wide_file_of_another_kind_gets_a_warning(table, message):
    with pytest.warns(UserWarning, match=message):
        load(table.to_csv(), layout="wide")


def test_an_annotator_with_other_names_for_the_classes_gets_a_warning():
    words = ["yes", "no"] * 3
    table = pd.DataFrame({"ida": words, "jo": words, "kim": ["y", "n"] * 3}).rename_axis("item")
    with pytest.warns(UserWarning, match="'kim' shares almost no answers"):
        load(table.melt(var_name="rater", value_name="label", ignore_index=False).to_csv())


@pytest.mark.parametrize("relation", ["birds: -c -1", "birds:-c -1", "birds: -c 1 -C -1", "b: -C -1 -c 1"])
def test_mekas_option_in_lower_case_counts_unless_there_is_one_in_upper_case(relation):
    text = f"@relation '{relation}'\n@attribute size real\n@attribute owl {{0,1}}\n@data\n30,1\n"
    assert load_arff(io.StringIO(text)).target_names == ["owl"]
