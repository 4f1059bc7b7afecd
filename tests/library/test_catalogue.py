"""Bearings by name: the built-in catalogue, and a table of one's own."""

import json
import os

import pytest

import brinell
from brinell import Bearing, Machine, Nameplate, diagnose
from brinell.errors import InputError
from brinell.machine.bearing import portable, variants
from brinell.machine.catalogue import entries
from brinell.machine.place import Place
from brinell.messages.desired import DesiredPoint, DesiredState
from brinell.messages.protocol1 import desired1
from brinell.simulator import SimulatedMachine

import machines
from public_data import rows

OURS = "designation,maker,bpfo,bpfi\nNU210,SKF,6.85,9.15\nHub 7/A,,4.12,5.88\n"


@pytest.fixture
def table(tmp_path):
    def load(content, encoding="utf-8"):
        (path := tmp_path / "ours.csv").write_bytes(content.encode(encoding))
        brinell.load_bearings(path)
        return path

    yield load
    brinell.load_bearings(None)


@pytest.mark.parametrize(
    "text",
    [
        *("SKF 6312-2Z/C3", "skf6312", "6312 2RS", "63122RS", "6312ZZ", "6312.2ZR.C3", "FAG 6312-2RSR-C3"),
        *("6312 (SKF)", " 6312\u20112Z ", "W 6312-2Z", "E2.6312-2Z/C3", "6312LLU/2AS", "6312-2Z/C3 SKF", "6312 M/C4"),
    ],
)
def test_a_name_is_taken_as_people_write_it(text):
    assert variants(text) == variants("6312") != ()


@pytest.mark.parametrize("text", ["63120", "62205", "NU2210", "SKF", "x (9:1)", "x (9:8:39|)"])
def test_a_name_that_is_another_bearings_is_not_taken_for_a_known_one(text):
    with pytest.raises(InputError, match="unknown bearing"):
        variants(text)


def test_a_name_with_no_maker_stands_for_all_and_keeps_skfs_figures_first():
    def balls(text):
        return [round(bearing.bpfo + bearing.bpfi) for bearing in variants(text)]

    assert (set(balls("6203")), balls("NTN 6203 LLB"), balls("SKF 6203-2Z")) == ({7, 8}, [7], [8])
    assert [Bearing.parse(name).bpfo for name in ("6203", "6205")] == pytest.approx([3.053, 3.585], abs=0.001)


@pytest.mark.parametrize("maker", ["SKF", "NTN"])
def test_either_makers_fault_is_found_under_the_bare_name(maker):
    recording = SimulatedMachine(4, f"{maker} 6203").record({"outer_race": 1})
    assert diagnose(recording, Nameplate(bearing="6203")).faults == ["outer_race"]


def test_derived_orders_are_marked():
    def says_so(bearing):
        return "derived" in " ".join(diagnose(machines.record(), Nameplate(bearing=bearing)).reasons)

    assert [says_so(name) for name in ("6312", "NTN 6205", "6205", "9:8:39")] == [True, True, False, False]
    assert sum(entry.origin == "derived" for entry in entries()) == 222


def test_most_orders_that_makers_publish_are_among_the_variants(data):
    known = {entry.designation for entry in entries() if entry.origin == "derived"}
    published = [row for row in rows(data / "bearings" / "published.csv") if row["designation"] in known]
    fits = [
        any(abs(v.bpfo / float(row["bpfo"]) - 1) < 0.022 for v in variants(row["designation"])) for row in published
    ]
    assert len(fits) > 30 and sum(fits) > 0.85 * len(fits)


@pytest.mark.parametrize("name", ["NU 210 ECP", "SKF NJ210", "SKFNU210", "22210 E", "6310"])
def test_a_bearing_whose_size_alone_is_known_is_judged_as_one_with_no_geometry(name):
    rollers = SimulatedMachine(2, "16:8:70")
    found = diagnose(rollers.record({"outer_race": 1}), Nameplate(bearing=name), model=machines.model("fusion"))
    assert [(finding.mode, finding.order) for finding in found.findings] == [("outer_race", pytest.approx(7.06, 0.01))]
    assert f"Only the size of {name} is known" in " ".join(found.reasons)
    assert diagnose(rollers.record(), Nameplate(bearing=name)).state == "normal"
    with pytest.raises(InputError, match="only the size"):
        Bearing.parse(name)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (OURS, "utf-8"),
        (OURS.replace(",", ";").replace(".", ",").replace("\n", "\r\n"), "utf-8-sig"),
        ("Our bearings\n\n" + OURS.replace(",", "\t").replace("bpfo", "BPFO (orders)"), "utf-16"),
        ("Designation,Elements,Element diameter,Pitch diameter\nSKF NU 210,16,10.06,70\nHUB7A,10,8.8,50\n", "cp1252"),
    ],
)
def test_an_own_table_is_read_as_people_save_it(table, content, encoding):
    table(content, encoding)
    assert [Bearing.parse(name).bpfo for name in ("SKF NU 210 ECP", "hub 7/a")] == pytest.approx([6.85, 4.12], abs=0.01)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("name,bpfo\nx,3\n", "header line with the column designation"),
        ("designation,bpfo,bpfi\nx,3,5\ny,three,5\n", "line 3: bpfo: .*number"),
        ("designation,bpfo,bpfi\nx,107,620\n", "line 2: bpfo and bpfi are orders"),
        ("designation,bpfo\nx,3\n", "line 2: it needs bpfo and bpfi"),
        ("designation,bpfo,bpfi\n,3,5\n", "line 2: designation"),
        ("designation,bpfo,bpfi\n", "lists no bearings"),
    ],
)
def test_a_bad_table_is_refused_and_the_one_before_stays(table, content, words):
    table(OURS)
    with pytest.raises(InputError, match=words):
        table(content)
    assert Bearing.parse("NU210").bpfo == 6.85


def test_any_maker_can_be_named_in_an_own_table(table):
    table("designation,maker,bpfo,bpfi\nHub 7,Acme,4.12,5.88\nHub 7,Zenith,3.1E+00,4.9\n")
    assert [[v.bpfo for v in variants(name)] for name in ("hub 7", "ZENITH hub-7")] == [[4.12, 3.1], [3.1]]


def test_a_setting_outlives_the_table_that_it_came_from(table):
    table(OURS + "6205,,3.1,4.9\n")
    machine = Machine(shafts=[{"name": "motor", "bearings": ["Hub 7/A", "6205"]}])
    stored = Place(machine=machine).model_dump_json()
    brinell.load_bearings(None)
    place = Place.model_validate_json(stored)
    assert [(name, figures.bpfo) for name, figures in place.variants] == [
        ("motor bearing Hub 7/A", 4.12),
        ("motor bearing 6205", 3.1),
    ]
    assert place.model_dump_json() == stored and Bearing.parse("6205").bpfo > 3.5


@pytest.mark.parametrize(
    ("name", "is_kept"), [("6205", True), ("9:8:39", True), ("6312-2Z", False), ("x (9:8:39)", False)]
)
def test_a_gateway_of_the_first_release_gets_a_bearing_that_it_can_read(name, is_kept):
    desired = DesiredState(revision=1, points={"p": DesiredPoint(settings={"bearing": name})})
    sent = desired1(desired)["points"]["p"]["settings"]["bearing"]
    assert sent == name if is_kept else sent.startswith("bpfo=")
    assert Bearing.parse(sent).is_like(Bearing.parse(name)) and portable("NU210") is None


def test_the_command_looks_up_by_name_and_by_order_and_reads_the_own_table(tmp_path):
    (path := tmp_path / "ours.csv").write_text(OURS)

    def listed(*arguments, table=path):
        done = machines.brinell("bearings", "--json", *arguments, env=os.environ | {"BRINELL_BEARINGS": str(table)})
        return [(row["designation"], row["origin"]) for row in json.loads(done.stdout)] if done.stdout else done.stderr

    assert listed("SKF NU 210") == [("NU210", "own")]
    assert listed("6203", "--order", 2.62) == [("6203", "derived")]
    assert "cannot read bearing table" in listed(table=tmp_path / "gone.csv")
    assert "no bearing in the catalogue fits" in listed("7")
