"""Sentences that many recordings share, each said once."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from jointdx.diagnosis import Diagnosis


class Remark(NamedTuple):
    text: str
    diagnoses: list[Diagnosis]


def remarks(diagnoses: Iterable[Diagnosis], texts_of: Callable[[Diagnosis], Iterable[str]]) -> list[Remark]:
    """Each text once, with the recordings that have it, the commonest first."""
    found: dict[str, list[Diagnosis]] = {}
    for diagnosis in diagnoses:
        for text in dict.fromkeys(texts_of(diagnosis)):
            found.setdefault(text, []).append(diagnosis)
    return sorted((Remark(*pair) for pair in found.items()), key=lambda remark: -len(remark.diagnoses))
