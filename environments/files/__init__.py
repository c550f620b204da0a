"""Tables in files: bytes -> cells -> the table among them -> each column's meaning, and back."""

from environments.files.options import ReadOptions
from environments.files.reading import FileTable, read_file, read_table
from environments.files.writing import write_table

__all__ = ["FileTable", "ReadOptions", "read_file", "read_table", "write_table"]
