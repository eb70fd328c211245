"""Every ordinary form of a file gives the clean file's rows, or a message that names the cause."""

import gzip
import re
import tracemalloc
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.files import lines
from recommender.files.cells import as_text, from_text
from recommender.files.format import Format
from recommender.files.naming import Numbering, free_key
from recommender.files.problems import BadFile, Problems
from recommender.files.rows import read_rows
from recommender.files.times import LATEST, Times
from tests.files.samples import at, write

CLEAN = [("1", "10", 2, 4.5, at("2024-01-25T10:30")), ("2", "11", 2, 3, 0)]
fuzz = settings(max_examples=300, derandomize=True, deadline=None)


def rows_in(path, **form):
    rows = read_rows(Problems(path), Format(**form), None)
    columns = zip(*(column.tolist() for column in rows.log.columns()), strict=True)
    return [(rows.users[user], rows.items[item], *rest) for user, item, *rest in columns]


def seconds(*cells, dates=None):
    problems = Problems("file")
    times = Times("time", dates, problems)
    for line, cell in enumerate(cells, 2):
        times.add([line], [cell])
    problems.refuse_any()
    return times.seconds().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "user,item,kind,value,time\n1,10,rating,4.5,2024-01-25T10:30:00Z\n2,11,rating,3,\n",
        "\ufeffUserId,DocumentId,Rate,Timestamp\r\n1,10,4.5,1706178600\r\n2,11,3,NULL",
        "user,item,value,time\r1,10,4.5,1706178600\r2,11,3,\r",
        "time\tMOVIE\trating\tUser ID\n1706178600000\t10\t4.5\t1\n\t11\t3\t2\n",
        "sep=;\nuser;item;rating;date\n1;10;4,5;25.01.2024 10:30\n2;11;3,0;\n",
        '"user","item","value","time"\n"1","10","4,5","Jan 25, 2024 10:30 AM"\n"2","11","3",""\n',
        "User item ratings\nMade today,,,\n\nuser,item,value,time\n\n1,10,4.5,1706178600\n,,,\n \n2,11,3\n\n",
        ' user , item , value , time \n 1 , 10 , 4.5 , "25 January 2024, 10:30"\n 2 , 11 , 3 , \n',
        'user|item|note|value|time|\n1.0|10.0|"two\nlines"|4.5|1706178600.0|\n2|11||3||\n',
        "user,item,stars,date,time\n1,10,4.5,1/25/2024,10:30 am\n2,11,3,,\n",
        "user,item,score,date,time\n1,10,4.5,2024-01-25,1030\n2,11,3,NULL,NULL\n",
        "user;item;rating;liked;date;time\n1;10;4,5;1;25.1.2024;10.30\n2;11;3;0;;\n",
        "user item value time\n1   10 4.5 1706178600\n2   11 3   0\n",
    ],
)
@pytest.mark.parametrize("name", ["f.csv", "f.csv.gz"])
def test_forms_of_one_file(tmp_path, text, name):
    assert rows_in(write(tmp_path, text, name)) == CLEAN


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("1\t10\t4.5\t1706178600\n2\t11\t3\t0\n", "user,item,value,time"),
        ("1::10::4.5::1706178600\n2::11::3::0\n", "user,item,rating,timestamp"),
        ("x;1;10;4,5;1706178600\ny;2;11;3;\n", "-,user,item,value,time"),
        ("who,user,what,value,time\n1,9,10,4.5,1706178600\n2,9,11,3,\n", "user=Who,item=what"),
        ("item,user,value,time\n10,1,4.5,1706178600\n11,2,3,\n", "user,item,value,time"),
    ],
)
def test_named_columns(tmp_path, text, columns):
    assert rows_in(write(tmp_path, text), columns=columns) == CLEAN


def test_kinds_and_values(tmp_path):
    cells = [",", ",True", ",no", ",0", "Like,", "like,false", "like,1", "dislike,", "read,7", "VIEW,", "Sent On,x"]
    path = write(tmp_path, "user,item,kind,value\n" + "".join(f"1,1,{each}\n" for each in cells))
    found = [row[2:4] for row in rows_in(path, kinds={"view": "read", "sent on": "skip"})]
    assert found == [(1, 1), (1, 1), (1, -1), (2, 0), (1, 1), (1, -1), (1, 1), (1, -1), (3, 1), (3, 1)]


@pytest.mark.parametrize(
    ("header", "columns"),
    [("user,item,liked\n", ""), ("user,item,Vote\n", ""), ("user,item,value\n", "like=value"), ("", "user,item,like")],
)
def test_a_column_of_likes_holds_no_ratings(tmp_path, header, columns):
    path = write(tmp_path, header + "".join(f"1,1,{cell}\n" for cell in ["1", "+1", "true", "0", "-1", "False"]))
    assert [row[2:4] for row in rows_in(path, columns=columns)] == [(1, 1)] * 3 + [(1, -1)] * 3


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("", "", "it is empty"),
        ("1,10,4\n", "", "no line names both.*'1', '10', '4'.*--columns"),
        ("user,userId,item\n", "", "'user', 'userId' could be the user"),
        ("user,item\n", "value=stars", "no column 'stars'"),
        ("1,10,4\n", "user,item,vlaue", "'vlaue', which is none of"),
        ("1,10,4\n", "user,value", "must name a user and an item"),
        ("1,10,4\n", "user,item,value,time", "line 1, 3 cells for 4 columns"),
        ("user,item,value\n1,10,4,5\n", "", "line 2, 4 cells for 3 columns.*needs quotes"),
        ("user,item,value\n1,10\n", "", "line 2, 2 cells"),
        ('user,item,Rate,note\n\n1,10,4,"a\nb"\n1,11,four,\n', "", "line 5, column 'Rate': 'four' is not a number"),
        ("user,item,value\n1,10,NaN\n", "", "'NaN' is not a number"),
        ("user,item,value\n1,10,1e999\n", "", "too large"),
        ("user;item;value\n1;10;1,234\n", "", "decimal comma or a thousands separator"),
        ("user,item,kind,value\n1,10,rating,\n", "", "column 'value': '' is not a number"),
        ("user,item,kind,value\n1,10,like,4\n", "", "'4' does not go with a like"),
        ("user,item,event\n1,10,VIEW\n", "", "column 'event': 'VIEW'.*--kinds"),
        ("user,item,action\n1,10,view\n", "", "column 'action': 'view'.*--kinds"),
        ("user,item,vote\n1,10,4\n", "", "column 'vote': '4' is not true.*--columns value=NAME"),
        ("user,item,liked\n1,10,\n", "", "column 'liked': '' is not true"),
        ("user,item,liked\n1,10\n", "", "line 2, 2 cells"),
        ("1,10,1,4\n", "user,item,like,value", "a like or a value, but not both"),
        ("user,item\nNULL,10\n", "", "column 'user': 'NULL' stands for an empty cell"),
        ("user,item\n,10\n", "", "column 'user': '' is empty"),
        ("user,item\n1,3.89164E+18\n", "", "rounded by a spreadsheet"),
        ('user,item\n1,10\n1,"11\n2,12\n', "", "line 3 has a quote"),
        ("user,item,value\n1,10,\x1b[2J\n", "", r"'\\x1b\[2J'"),
    ],
)
def test_messages_name_the_cause(tmp_path, text, columns, message):
    with pytest.raises(BadFile) as refusal:
        rows_in(write(tmp_path, text), columns=columns)
    assert re.search(message, refusal.value.message)


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1)])
def test_another_encoding_is_named_and_never_guessed(tmp_path, encoding, line):
    path = write(tmp_path, "user,item\na,b\njosé,b\n", encoding=encoding)
    with pytest.raises(BadFile, match=f"line {line} is not utf-8 text.*--encoding"):
        rows_in(path)
    assert rows_in(path, encoding=encoding)[1][0] == "josé"


def test_files_that_cannot_be_read(tmp_path):
    (cut := tmp_path / "cut.gz").write_bytes(gzip.compress(b"user,item\n1,10\n")[:-5])
    for path, encoding, message in [
        (tmp_path / "missing.csv", "utf-8", "No such file"),
        (tmp_path, "utf-8", "cannot be read"),
        (cut, "utf-8", "not a whole gzip file"),
        (write(tmp_path, "user,item\n"), "klingon", "not a known text encoding"),
    ]:
        with pytest.raises(BadFile, match=message):
            rows_in(path, encoding=encoding)


@pytest.mark.parametrize(
    ("filling", "message"),
    [(b"x", "line 2 is longer than"), (b'"\n",', "the row never ends"), (b" " * 999 + b"\n", "expands over 200 times")],
)
def test_a_gigabyte_past_a_limit_is_refused_in_a_few_megabytes(tmp_path, filling, message):
    megabyte = gzip.compress(filling * (10**6 // len(filling)))
    (path := tmp_path / "bomb.gz").write_bytes(gzip.compress(b"user,item\n") + megabyte * 1000)
    tracemalloc.start()
    try:
        with pytest.raises(BadFile, match=message):
            rows_in(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_reading_stops_at_a_thousand_bad_rows(tmp_path):
    with pytest.raises(BadFile, match="at least 1,000 bad rows"):
        rows_in(write(tmp_path, "user,item,value\n" + "1,1,x\n" * 5000))


@pytest.mark.parametrize("block", range(60, 68))
def test_rows_and_line_endings_across_blocks(tmp_path, monkeypatch, block):
    monkeypatch.setattr(lines, "BLOCK", block)
    text = "user,item,note\r\n" + "".join(f'{n},{n},"a\r\nb"\r\n' for n in range(50))
    rows = read_rows(Problems(write(tmp_path, text)), Format(), None)
    assert (rows.users, rows.lines.tolist()) == (list(map(str, range(50))), list(range(2, 102, 2)))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-02-01 15:04",
        "2024-02-01T14:04:00Z",
        "2024-02-01 16:04:00+02",
        "2024-02-01 14:04:00 UTC",
        "2024/2/1 15:04",
        "2024-02-01 15.04",
        "2024-02-01T15.04.00",
        "1 Feb 2024, 3.04 pm",
        "20240201150400",
        "1 Feb 2024 3:04 PM",
        "01-Feb-24 15:04",
        "February 1st, 2024 at 3:04pm",
        "Thu, 01 Feb 2024 09:04:00 -0500",
        "Thu Feb 01 2024 16:04:00 GMT+0200 (Eastern European Time)",
        "1706796240",
        "1706796240000000",
    ],
)
def test_spellings_of_a_time_in_the_sites_zone(settings, cell):
    settings.TIME_ZONE = "Europe/Paris"
    assert seconds(cell) == [at("2024-02-01T14:04")]


def test_noon_and_midnight_as_django_prints_them():
    assert seconds("Feb. 1, 2024, noon", "Feb. 1, 2024, midnight") == [at("2024-02-01T12:00"), at("2024-02-01T00:00")]


@pytest.mark.parametrize("cell", ["01/02/2024", "1.2.24", "Thu 1 2 2024", "0:00 01-02-2024"])
def test_day_and_month_are_never_guessed(cell):
    with pytest.raises(BadFile, match=r"line 3.*could have the day or the month first.*--dates day-first"):
        seconds("03/03/2024", cell)
    assert seconds(cell, dates="day-first") == seconds(cell, "13/02/2024")[:1] == [at("2024-02-01T00:00")]
    assert seconds(cell, dates="month-first") == seconds(cell, "02/13/2024")[:1] == [at("2024-01-02T00:00")]


def test_other_doubtful_dates():
    for cells, message in [
        (["13/02/2024", "02/13/2024"], "line 2.*has the day first, but line 3"),
        (["24-02-01"], "--dates year-first"),
        (["45323.5"], "--dates spreadsheet or --dates unix"),
        (["2024-02-01 10:00 CST"], "names a zone"),
        (["March 2024"], "lacks a day"),
        (["10:30"], "lacks a day"),
        (["2024-02-30"], "is not a date"),
        (["1 Feb 2024 25:00"], "is not a date"),
        (["1969-01-01"], "between 1970 and 2200"),
    ]:
        with pytest.raises(BadFile, match=message):
            seconds(*cells)
    with pytest.raises(BadFile, match="is not a month-first date"):
        seconds("13/02/2024", dates="month-first")
    assert seconds("24-02-01 12:00", dates="year-first") == seconds("45323.5", dates="spreadsheet")
    assert seconds("45323", dates="unix") == [45323]


def test_spellings_of_a_key():
    assert set(map(free_key, ["1300", " 1300 ", "1300.0", "1,300", "1.300", "1\xa0300", "1.3e+03"])) == {"1300"}
    assert free_key("jose\u0301") == "josé"
    kept = ["007", "Ann", "1.000", "1.5", "9007199254740993.0", "1e5"]
    assert list(map(free_key, kept)) == kept


PIECES = [
    *',;\t|"\n\r -./:',
    "::",
    "user",
    "item",
    "1",
    "13",
    "2024",
    "4,5",
    "like",
    "true",
    "Jan",
    "e+",
    "pm",
    "Z",
    "²",
]
soup = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join)


@fuzz
@given(st.sampled_from(["", "user,item,kind,value,time\n", "user;item;value\n1;", "user,item,time\n1,1,"]), soup)
def test_any_file_gives_sound_rows_or_a_refusal(tmp_path_factory, start, rest):
    path = write(tmp_path_factory.getbasetemp(), start + rest)
    for columns in ("", "user,item,value", rest):
        try:
            rows = rows_in(path, columns=columns)
        except BadFile as refusal:
            assert refusal.message.startswith(str(path))
        else:
            assert all(
                user and item and abs(value) <= 1e9 and 0 <= time < LATEST for user, item, _, value, time in rows
            )


@fuzz
@given(
    st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d.%m.%y, %I:%M:%S %p", "%a %b %d %H:%M:%S %Y", "%Y/%m/%d %I:%M:%S%p"]),
)
def test_any_time_reads_back(moment, spelling):
    assert seconds(moment.strftime(spelling), dates="day-first") == [
        moment.replace(microsecond=0, tzinfo=UTC).timestamp()
    ]


@fuzz
@given(st.text("'=+-@\t\r\n 1.a"))
def test_a_guarded_cell_is_no_formula_and_reads_back(cell):
    guarded = as_text(cell)
    assert from_text(guarded) == cell
    assert not guarded.lstrip().startswith(("=", "+", "@", "-")) or float(guarded) <= 0


@fuzz
@given(st.lists(st.lists(st.sampled_from(["0", "7", "07", "12", "1,2", "", "٧", "7 ", "9" * 8, "9" * 30]), max_size=4)))
def test_keys_are_numbered_alike_whatever_shares_their_chunk(chunks):
    together, alone = (Numbering("user", free_key, Problems("file", tolerated=True)) for _ in range(2))
    for cells in chunks:
        assert together.of(range(len(cells)), cells).tolist() == [alone[cell] for cell in cells]
