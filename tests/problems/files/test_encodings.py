"""A file is read as UTF-8 or in the encoding that the user names. Nothing is guessed."""

import pytest

from heurforge.errors import InputError, ProblemError
from heurforge.problems.base import ReadOptions
from heurforge.problems.known import read_best_known
from heurforge.problems.loading import load_problem
from heurforge.problems.registry import builtin, detect
from tests.support import own

POINTS = "name,x,y\nCafé,0,0\nŒuvre,3,4\n"
TEXTS = {
    "cvrp": "x,y,demand\n0,0,0\n3,4,1\n",
    "mkp": "2 1 0\n5 6\n3 4\n5\n",
    "bpp": "2\n9\n5\n5\n",
    "lander": "seed,vx,vy,angle\n1,0,0,0\n",
}


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-8", None), ("utf-8-sig", None), ("utf-8-sig", "utf-8"), ("cp1252", "cp1252"), ("utf-16", "utf-16")],
)
def test_names_keep_their_letters(write, saved_as, named):
    path = write(POINTS.encode(saved_as))
    (instance,) = builtin(detect(path, named)).read(path, ReadOptions(encoding=named))
    assert instance.notes["labels"] == ["Café", "Œuvre"]


@pytest.mark.parametrize(("name", "text"), TEXTS.items())
def test_every_reader_takes_the_encoding_and_else_names_the_flag(read, refused, name, text):
    assert read(text.encode("utf-16"), name, capacity=9, encoding="utf-16").data
    refused(text.encode("utf-16"), 1, "--encoding", name, capacity=9)


def test_a_table_of_known_values_takes_it_too(write):
    assert read_best_known(write("name,value\nCafé,3\n".encode("cp1252")), "cp1252") == {"Café": 3}


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ("ascii", "line 2: this is not ascii text"),
        ("utf-16", "this is not utf-16 text"),
        ("klingon", "not a text encoding"),
        ("base64", "not a text encoding"),
    ],
)
def test_a_wrong_encoding_is_refused(write, named, message):
    with pytest.raises(InputError, match=message):
        detect(write(POINTS), named)


def test_a_users_reader_gets_the_encoding_if_it_takes_one(tmp_path, write):
    path, options = write("9\n5 4\n".encode("utf-16")), ReadOptions(encoding="utf-16")
    problem = load_problem(file := own.starter(tmp_path))
    assert problem.read(path, options)[0].data["capacity"] == 9
    with pytest.raises(InputError, match="--encoding"):
        problem.read(path, ReadOptions())
    own.append(file, "def read(path, scale=1): return {'capacity': scale}")
    problem = load_problem(file)
    assert problem.read(path, ReadOptions())[0].data == {"capacity": 1}
    with pytest.raises(ProblemError, match=r"Define it as read\(path, encoding"):
        problem.read(path, options)
