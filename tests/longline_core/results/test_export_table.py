import csv
import io
import json
from datetime import UTC, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

from longline_core.results import export_table

WHEN = datetime(2024, 2, 29, 1, 2, 3, tzinfo=UTC)


def exported(suffix, **columns):
    batch, file = pa.record_batch(columns), io.BytesIO()
    export_table.FORMATS[suffix](batch.schema, [batch], file)
    return io.BytesIO(file.getvalue())


@given(st.lists(st.text("=+-@ \t\r\n\",'aé", min_size=1), min_size=1))
def test_csv_holds_no_formula_and_loses_no_text(texts):
    rows = list(csv.reader(io.TextIOWrapper(exported(".csv", name=texts), "utf-8-sig", newline="")))
    for text, (cell,) in zip(texts, rows[1:], strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip().startswith(tuple("=+-@"))


def test_csv_opens_in_excel_with_its_numbers_left_alone():
    assert exported(".csv", n=[-1], name=["é"]).read() == "\ufeffn,name\r\n-1,é\r\n".encode()


def test_xlsx_holds_text_as_text():
    texts = ["=SUM(1,2)", "{=A1}", "+1", "@a", "007", "https://a.org/", "<r><t>&</t></r>", "é"]
    cells = openpyxl.load_workbook(exported(".xlsx", name=texts)).active["A"][1:]
    assert [(cell.data_type, cell.value.strip()) for cell in cells] == [("s", text) for text in texts]


def test_xlsx_survives_control_characters_and_shows_where_it_cut():
    sheet = openpyxl.load_workbook(exported(".xlsx", name=["a\x01\uffff", "x" * 40_000])).active
    assert sheet["A3"].value == "x" * 32_766 + "…"


def test_a_full_sheet_goes_on_in_the_next(monkeypatch):
    monkeypatch.setattr(export_table, "_SHEET_ROWS", 3)
    book = openpyxl.load_workbook(exported(".xlsx", n=[1, 2, 3]))
    assert [[cell.value for cell in sheet["A"]] for sheet in book] == [["n", 1, 2], ["n", 3]]


def test_json_lines_have_iso_times_and_params_as_an_object():
    lines = exported(".jsonl", at=[WHEN, None], params=['{"a":1}', "{}"], body=[b"q=1", None])
    assert [json.loads(line) for line in lines] == [
        {"at": "2024-02-29T01:02:03.000000Z", "params": {"a": 1}, "body": "q=1"},
        {"at": None, "params": {}, "body": None},
    ]


def test_parquet_keeps_values_as_they_are():
    assert pq.read_table(exported(".parquet", at=[WHEN], name=["=1"])).to_pylist() == [{"at": WHEN, "name": "=1"}]
