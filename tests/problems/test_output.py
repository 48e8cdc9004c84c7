"""Solutions go on to other tools, spreadsheets and browsers, where a label must stay text."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest

from heurforge.errors import InputError
from heurforge.problems.base import Instance, Problem
from heurforge.problems.known import score_file
from heurforge.problems.output import check_output, write_solution
from heurforge.problems.registry import builtin

TSP, CVRP = builtin("tsp"), builtin("cvrp")
STOPS = "name,x,y,demand\n=1+1,3,0,4\nDépôt,0,0,0\n<b>&\x07</b>,3,4,6\n"
MATRIX = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n7\n"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def save(tmp_path):
    def save(problem, instance, solution, suffix):
        path, solution = tmp_path / f"out{suffix}", np.array(solution)
        write_solution(problem, instance, solution, problem.check(instance.data, solution), path)
        return path

    return save


def rows(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_a_tour_uses_the_ids_of_its_file(read, save):
    instance = read("DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n7 0 0\n0 3 0\n5 3 4\n")
    path = save(TSP, instance, [2, 0, 1], ".TOUR")
    assert path.read_text().endswith("TOUR_SECTION\n5\n7\n0\n-1\nEOF\n")
    assert score_file(TSP, instance, path) == 12


def test_routes_read_back_with_the_depot_anywhere(read, save):
    instance = read(STOPS, capacity=9)
    path = save(CVRP, instance, [0, 0, 2, 0, 1], ".sol")
    assert path.read_text() == "Route #1: 2\nRoute #2: 0\nCost 16\n"
    assert score_file(CVRP, instance, path) == 16


def test_csv_keeps_labels_and_disarms_formulas(read, save):
    assert rows(save(CVRP, read(STOPS, capacity=10), [1, 2], ".csv")) == [
        ["route", "stop", "position", "name", "x", "y"],
        ["0", "0", "1", "Dépôt", "0.0", "0.0"],
        ["0", "1", "0", "'=1+1", "3.0", "0.0"],
        ["0", "2", "2", "<b>&\x07</b>", "3.0", "4.0"],
        ["0", "3", "1", "Dépôt", "0.0", "0.0"],
    ]


def test_csv_gives_degrees_back(read, save):
    assert rows(save(TSP, read("lat,lon\n52.52,-13.405\n"), [0], ".csv"))[1][-2:] == ["52.52", "-13.405"]


def test_json_keeps_labels(read, save):
    result = json.loads(save(CVRP, read(STOPS, capacity=10), [1, 2], ".json").read_text())
    assert (result["objective"], result["solution"], result["labels"]) == (12, [[0, 2]], [["=1+1", "<b>&\x07</b>"]])


def test_a_picture_has_every_customer_and_labels_as_text(read, save):
    picture = ElementTree.parse(save(CVRP, read(STOPS, capacity=9), [1, 0, 2], ".svg"))
    assert len(picture.findall(f".//{SVG}circle")) == 2
    assert "<b>& </b>" in [text.text for text in picture.iter(f"{SVG}text")]


@pytest.mark.parametrize(
    "text", ["x,y\n1,1\n1,1\n", "lat,lon\n0,179\n0,-179\n", MATRIX + "DISPLAY_DATA_SECTION\n1 0 0\n2 0 5\n"]
)
def test_degenerate_pictures_stay_on_the_page(read, save, text):
    picture = ElementTree.parse(save(TSP, read(text), [0, 1], ".svg")).getroot()
    dots = list(picture.iter(f"{SVG}circle"))
    assert len(dots) == 2
    for dot in dots:
        assert 0 < float(dot.get("cx")) < float(picture.get("width"))
        assert 0 < float(dot.get("cy")) < float(picture.get("height"))


def test_items(read, save):
    assert rows(save(builtin("mkp"), read("2 1 0\n5 6\n3 4\n5\n"), [0, 1], ".csv")) == [["item"], ["1"]]
    assert rows(save(builtin("bpp"), read("2\n9\n5\n5\n"), [0, 1], ".csv")) == [["item", "bin"], ["0", "0"], ["1", "1"]]


@pytest.mark.parametrize(
    ("shown", "last_row"), [([4, [5, 6]], ["1", "[5, 6]"]), ({"@a": -1}, ["'@a", "-1"]), (3, ["0", "3"])]
)
def test_any_problem_has_json_and_csv(save, shown, last_row):
    own = Problem(name="tsp", description="", check=lambda *_: 1.0, initial=list, size=len, present=lambda *_: shown)
    assert json.loads(save(own, Instance("own", {}), [0], ".json").read_text())["solution"] == shown
    assert rows(save(own, Instance("own", {}), [0], ".csv"))[-1] == last_row


def test_forms_that_do_not_fit_are_refused_before_solving(read, tmp_path):
    for problem, name, instance, message in [
        (CVRP, "a.tour", None, r"written as \.sol, \.csv, \.json, \.svg"),
        (builtin("bpp"), "a.svg", None, r"written as \.csv, \.json"),
        (TSP, "a.svg", read(MATRIX), "no coordinates"),
        (TSP, "absent/a.csv", None, "does not exist"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(problem, tmp_path / name, instance)
