"""docs/api.md lists the public names as they are."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import jointdx

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^##|\Z)", PAGE, re.MULTILINE | re.DOTALL))


def written_call(name, function):
    """With defaults, and without types or self."""
    own = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return f"{name}{inspect.Signature(own)}".replace("'", '"')


def test_the_page_has_every_public_name_and_no_other():
    assert sorted(SECTIONS) == sorted(jointdx.__all__)


@pytest.mark.parametrize("name", [name for name in jointdx.__all__ if name.islower()])
def test_a_function_is_given_with_its_signature(name):
    assert f"`{written_call(name, getattr(jointdx, name))}`" in " ".join(SECTIONS[name].split())


@pytest.mark.parametrize("name", [name for name in jointdx.__all__ if not name.islower()])
def test_a_class_is_given_with_its_members(name):
    kind = getattr(jointdx, name)
    members = {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    members |= {written_call(key, part) if inspect.isfunction(part) else key for key, part in vars(kind).items()}
    first_cells = " ".join(re.findall(r"^\| (`.*?`) \|", SECTIONS[name], re.MULTILINE))
    assert set(re.findall(r"`(.*?)`", first_cells)) == {member for member in members if not member.startswith("_")}


def test_the_example_runs(capsys):
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.startswith("fault j2:backlash")
