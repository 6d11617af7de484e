"""What `pip install` gives."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.installation import ROOT, Installation


@pytest.mark.slow
def test_the_wheel_is_whole_and_works_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    with ZipFile(next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))) as wheel:
        wheel.extractall(site)
    files = [path for package in ("cryptosent", "apps", "ml") for path in (ROOT / package).rglob("*.*")]
    wanted = [path.relative_to(ROOT) for path in files if path.suffix != ".pyc" and not path.name.startswith(".")]
    assert [path for path in wanted if not (site / path).exists()] == []
    assert "cryptosent = cryptosent.cli:main" in next(site.glob("*.dist-info/entry_points.txt")).read_text()

    script = "import json, apps, ml; from apps.sentiment.reading.texts import score_texts; "
    script += "print(json.dumps([apps.__file__, ml.__file__, score_texts(['Bitcoin soars'])[0]['label']]))"
    with Installation(tmp_path / "home", hosted=False) as installation:
        command = [sys.executable, "-m", "cryptosent", "shell", "-v0", "-c", script]
        env = installation.env | {"PYTHONPATH": str(site)}
        *modules, label = json.loads(subprocess.check_output(command, cwd=tmp_path, env=env))
    assert all(Path(module).is_relative_to(site) for module in modules)
    assert label == "positive"


@pytest.mark.parametrize(("lock", "extra"), [("requirements.txt", None), ("requirements-dev.txt", "dev")])
def test_the_lock_pins_every_dependency(lock, extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [line.partition(" ;")[0] for line in (ROOT / lock).read_text().splitlines() if line[:1].isalnum()]
    pins = [line.split("==") for line in lines]
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"].get(extra, [])):
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), f"{wanted}: run make lock"


def test_every_python_gets_the_numpy_and_tensorflow_that_are_tested_together():
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalnum()]
    tested = [pin for pin in pins if pin.startswith(("numpy==", "tensorflow==", "keras=="))]
    assert len(tested) == 3 and not any(";" in pin for pin in tested)
