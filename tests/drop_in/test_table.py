"""The table in docs/numpy.md is current; `python -m tools.numpy_table` rewrites it."""

from tools import numpy_table


def test_the_table_lists_what_is_native():
    page = numpy_table.PAGE.read_text().splitlines()
    *native, _ = numpy_table.rows()
    assert [row for row in native if row not in page] == []
