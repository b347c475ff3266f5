import codecs
import csv
import io
import random
from contextlib import closing

import msgspec
import pytest

from chrome_agent.crawl.rows import RowSource
from chrome_agent.errors import Failure
from chrome_agent.macros.format import Macro

A, B = "https://a.example/x", "https://b.example/y?at=1,2;3"
ORDER = msgspec.convert(
    {
        "version": 1,
        "name": "order",
        "params": {"first_name": {}, "note": {"required": False}, "pin": {"required": False, "secret": True}},
        "steps": [{"do": {"cmd": "goto", "url": "https://shop.example/?for={{first_name}}"}}],
    },
    Macro,
)


@pytest.fixture
def read(tmp_path):
    def read(data, name="rows.csv", **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        rows = RowSource(tmp_path / name, **options)
        try:
            assert [row.line for row in rows] == [row.line for row in rows]
            return list(rows)
        finally:
            rows.close()

    return read


FORMS = {
    "plain.txt": (f"{A}\n{B}", 1, 2),
    "comments.txt": (f"# to read\n\n  {A}  \n \n{B}\n", 3, 5),
    "one-column.csv": (f'URL\n{A}\n"{B}"\n', 2, 3),
    "columns.csv": (f'Name,Url\nAda,{A}\n"Bo, Jr","{B}"\n', 2, 3),
    "titled.csv": (f'Links;\n;\nName; URL \nAda;{A}\n;\nBo;"{B}"\n', 4, 6),
    "declared.csv": (f'sep=;\nurl;n\n{A};1\n"{B}";2\n', 3, 4),
    "tabs.txt": (f"id\tPage URL\n1\t{A}\n2\t{B}\n", 2, 3),
    "padded.csv": (f'name, url\nAda, {A}\nBo, "{B}"\n', 2, 3),
    "two-lines.csv": (f'note,url\n"one\ntwo",{A}\n,"{B}"\n', 2, 4),
    "other-header.csv": (f'Shop,Where\nAda,{A}\nBo,"{B}"\n', 2, 3),
    "no-header.csv": (f'{A},Ada\n"{B}",Bo\n', 1, 2),
    "joined.csv": (f'url,n\n{A},1\n\ufeffurl,n\n"{B}",2\n', 2, 4),
    "both.csv": (f'website,url\nhttps://c.example,{A}\nhttps://c.example,"{B}"\n', 2, 3),
    "objects.txt": (f'{{"URL": "{A}", "tags": [1]}}\n\n{{"url": "{B}"}}\n', 1, 3),
    "fenced.txt": (f'```json\n{{"url": "{A}", "n": NaN}}\n{{"url": "{B}"}}\n```\n', 2, 3),
    "strings.jsonl": (f'"{A}"\n"{B}"\n', 1, 2),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_in_each_encoding_and_line_ending(read, name):
    text, first, second = FORMS[name]
    for ending in ("\n", "\r\n", "\r"):
        ended = text.replace("\n", ending)
        saved = [ended.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")]
        for data in (*saved, codecs.BOM_UTF16_BE + ended.encode("utf-16-be")):
            assert [(row.line, row.url, row.problem) for row in read(data, name)] == [
                (first, A, None),
                (second, B, None),
            ]


def test_a_comma_in_a_list_of_urls_is_part_of_the_url(read):
    assert [row.url for row in read(f"{B}\n{B}\n", "urls.txt")] == [B, B]


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (b"Ada,not a url", "is not an http"),
        (b"Ada,Total", "is not an http"),
        (b"Ada,ada@a.example", "is not an http"),
        (b"Ada,javascript:alert(1)", "is not an http"),
        (b"Ada,", "has no url"),
        (b'"Ada,https://a.example', "quotes"),
        (b"Ada,https://a.example/1,2", "3 cells"),
        (b"Ada,https://a.example/caf\xe9", "--encoding"),
    ],
)
def test_a_bad_row_has_its_line_and_spares_the_rest(read, bad, said):
    rows = read(b'name,url\nJos\xe9,%b\n%b\nBo,"%b"\n' % (A.encode(), bad, B.encode()))
    assert [row.url for row in rows] == [A, None, B]
    assert rows[1].problem.startswith("Line 3: ")
    assert said in rows[1].problem + rows[1].hint


def test_a_broken_json_line_spares_the_rest(read):
    rows = read(f'{{"url": \n{{"url": ["x"]}}\n{{"url": "{A}"}}\n', "rows.txt")
    assert [(row.line, row.url, bool(row.problem)) for row in rows] == [
        (1, None, True),
        (2, None, True),
        (3, A, False),
    ]


def test_what_cannot_be_guessed_is_refused_or_chosen(read):
    two = f"from,to\n{A},https://c.example/\n"
    for data, said in ((two, "--column"), (f'["{A}"]', "jq"), (b"PK\x03\x04..", "CSV")):
        with pytest.raises(Failure) as refusal:
            read(data)
        assert said in refusal.value.hint
    assert read(two, column="To")[0].url == "https://c.example/"
    assert read(b"a.example/caf\xe9", encoding="cp1252")[0].url == "https://a.example/café"
    assert read(A.encode("utf-16-le"), encoding="utf-16")[0].url == A
    for name in ("latin-99", "hex"):
        with pytest.raises(Failure, match="no encoding"):
            read(A, encoding=name)


def test_parameters_come_from_columns_and_secrets_are_not_shown(read):
    one, two = read(
        "Orders\nFirst Name;NOTE;Pin;other\nAda;;0042 ;x\n;late;;\n", macro=ORDER, constants={"note": "none"}
    )
    assert one.vars == {"first_name": "Ada", "note": "none", "pin": "0042 "}
    assert one.shown == {
        "url": "https://shop.example/?for=Ada",
        "vars": {"first_name": "Ada", "pin": "<redacted>"},
    }
    assert "0042" not in repr(one)
    assert two.problem.startswith("Line 4: ") and "first_name" in two.problem
    assert read('{"first_name": 1.10, "note": null}', "a.jsonl", macro=ORDER)[0].vars == {
        "first_name": "1.10"
    }
    assert read("#1, Ada\n", "a.txt", macro=ORDER)[0].vars == {"first_name": "#1, Ada"}
    assert read("https://ada:hunter22@a.example/")[0].shown["url"] == "https://ada:<redacted>@a.example/"


def test_whatever_a_csv_writer_saves_is_read_back(read):
    dice = random.Random(7)
    for _ in range(150):
        words = ["a" + "".join(dice.choices('ab,;\t"\n é#', k=dice.randrange(6))) + "z" for _ in range(8)]
        saved = io.StringIO()
        writer = csv.writer(
            saved, delimiter=dice.choice(",;\t"), quoting=dice.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        )
        writer.writerows([["first_name", "note"], *zip(words[::2], words[1::2], strict=True)])
        assert [value for row in read(saved.getvalue(), macro=ORDER) for value in row.vars.values()] == words


def test_a_value_that_looks_like_a_header_drops_no_rows_above_it(read):
    rows = read("a.example\nb.example\nlink\nc.example\n", "urls.txt")
    assert [bool(row.url) for row in rows] == [True, True, False, True]
    with pytest.raises(Failure, match="Line 2 of the input may be a header"):
        read("Ada\nNote\nBo\n", "names.txt", macro=ORDER)


def test_a_value_equal_to_the_header_is_a_row(read, tmp_path):
    values = ["Ada", "first_name", "First name!"]
    assert [row.vars["first_name"] for row in read("\n".join(["first_name", *values]), macro=ORDER)] == values
    with closing(RowSource(tmp_path / "rows.csv", macro=ORDER)) as rows:
        assert (len(list(rows)), rows.header_like_lines) == (3, {3, 4})
    assert [row.url for row in read("website\nweb.site\n")] == ["https://web.site"]


def test_a_repeated_header_is_skipped_only_where_it_cannot_be_a_row(read):
    assert [row.line for row in read(f"url,n\n{A},1\nURL,n\n{A},2\n")] == [2, 4]
    assert [row.line for row in read(f"url\n{A}\nurl\n{A}\n")] == [2, 4]
    for header in ("first_name", "first_name,note"):
        assert [row.line for row in read(f"{header}\nAda\n\ufeff{header}\nBo\n", macro=ORDER)] == [2, 4]
    rows = read("first_name,note\nAda,x\nfirst_name,note\nBo,y\n", macro=ORDER)
    assert [row.problem for row in rows] == [None, "Line 3: It repeats the header.", None]


def test_a_secret_that_the_macro_does_not_declare_is_not_shown(read):
    steps = [{"do": {"cmd": "fill", "selector": "#a", "value": "{{answer}}", "secret": True}}]
    macro = msgspec.convert({"name": "old", "params": {"password": {}, "user": {}}, "steps": steps}, Macro)
    (row,) = read(f"url,user,password,answer\n{A},ada,hunter22,teal\n", macro=macro)
    assert (row.url, row.shown["vars"]) == (
        A,
        {"user": "ada", "password": "<redacted>", "answer": "<redacted>"},
    )


def test_a_one_column_csv_is_read_as_csv(read):
    rows = read('first_name\n"Ada\nLovelace"\nBo,\n"Cy, Jr",,\nDi, Sr\n"Ed,"\n"Flo\nGus\n', macro=ORDER)
    assert [(row.line, row.vars.get("first_name")) for row in rows] == [
        *[(2, "Ada\nLovelace"), (4, "Bo"), (5, "Cy, Jr"), (6, "Di, Sr"), (7, "Ed,"), (8, None), (9, "Gus")]
    ]
    assert "Line 8: Its quotes" in rows[5].problem
    for name in ("urls.csv", "urls.txt"):
        assert [row.url for row in read(f'url\n{A},\n"{B}",\n{B}\n', name)] == [A, B, B]
    (two_lines,) = read(f'url\n"{A}\n{B}"\n')
    assert two_lines.problem.startswith("Line 2: ")


def test_a_csv_row_that_starts_with_a_hash_is_a_row(read):
    rows = read(f"order,url\n#1,{A}\n#2,\n#3\n# checked by Ada\n# 4,none\n#{A},\n")
    assert [(row.line, row.url) for row in rows] == [(2, A), (3, None), (4, None), (6, None)]
    assert rows[1].problem == "Line 3: It has no url."
    assert [row.line for row in read(f"url\n#2\n# remark\n{A}\n")] == [2, 4]


@pytest.mark.parametrize(
    "rest",
    [",Shop A", ",Acme", ";Shop A", " Shop A", f" {B}", f",{B}", " b.example", "?id=1,Shop A", " # mine"],
)
def test_a_line_with_more_than_a_url_is_named(read, rest):
    for name in ("urls.txt", "urls.csv"):
        rows = read(f"{A}\n{A}{rest}\n{A}\n", name)
        assert [row.url for row in rows] == [A, None, A]
        assert rows[1].problem.startswith("Line 2: ") and "more than a URL" in rows[1].problem


@pytest.mark.parametrize(
    "rest",
    [
        "/Paris,_Texas",
        "/@48.8,2.3,14z",
        "?fields=id,name",
        "?q=green tea",
        "/a b.pdf",
        "?to=https://b.example",
    ],
)
def test_commas_and_spaces_of_real_urls_are_kept(read, rest):
    assert [row.url for row in read(f"{A}{rest}\n", "urls.txt")] == [A + rest]
