"""Fails if the source of one app names a table of another. Run it from the repository's root."""

import re
import sys
from pathlib import Path

APPS = sorted(folder.name for folder in Path("apps").iterdir() if (folder / "models.py").exists())
# A table is named after an SQL keyword, or alone in a string, as `sql.insert` takes it.
TABLE = re.compile(rf"""(?:(?:FROM|JOIN|INTO|UPDATE|TABLE) "?|(?:insert|upsert)\(\s*")(({"|".join(APPS)})_[a-z_]+)""")

problems = [
    f"{path}: {table} belongs to apps/{owner}. Call a function there."
    for path in sorted(Path("apps").rglob("*.py"))
    if "migrations" not in path.parts
    for table, owner in TABLE.findall(path.read_text())
    if owner != path.parts[1]
]
sys.exit("\n".join(problems) or 0)
