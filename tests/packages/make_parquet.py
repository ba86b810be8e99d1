"""make_parquet.py AUDIO TEXT OUTPUT: writes a data set of one clip."""

import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet

audio, text, output = sys.argv[1:]
pyarrow.parquet.write_table(pyarrow.table({"audio": [Path(audio).read_bytes()], "text": [text]}), output)
