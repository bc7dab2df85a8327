"""What is installed, and its manual."""

import inspect
import re
from importlib import metadata

import pytest

import mote
from support import ROOT


# The probe says so when other work disturbs it.
@pytest.mark.filterwarnings("default::RuntimeWarning")
def test_the_manuals_examples_run(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    on_the_host = [example for example in examples if "import cupy" not in example]
    assert on_the_host
    exec("\n".join(on_the_host), {})


@pytest.mark.card
@pytest.mark.parametrize("library", ["cupy"], indirect=True)
def test_the_manuals_example_for_a_card_runs(library):
    (example,) = re.findall(
        r"```python\n(import cupy.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    )
    exec(example, {})


def test_everything_public_has_a_docstring():
    public = [getattr(mote, name) for name in mote.__all__]
    members = [member for it in public for name, member in vars(it).items() if name[0] != "_"]
    methods = [member for member in members if inspect.isroutine(member) or isinstance(member, property)]
    assert methods
    assert [it for it in public + methods if not inspect.getdoc(it)] == []


def test_the_wheel_has_its_types_and_licences():
    names = {file.name for file in metadata.files("mote")}
    assert {"py.typed", "_native.pyi", "_native.abi3.so", "LICENSE-MIT", "LICENSE-APACHE"} <= names
    assert metadata.version("mote") == mote.__version__
