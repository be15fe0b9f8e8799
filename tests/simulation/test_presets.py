from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from jointdx.labels import normalise_label
from jointdx.simulation import PRESETS, PROGRAMS, RIGS, TOOLS, simulate_recording


@pytest.mark.parametrize(("preset", "per_label"), [("fusion", 750), ("few-shot", 1250), ("current", 600)])
def test_a_papers_preset_has_seven_states_of_distinct_recordings(preset, per_label):
    takes = PRESETS[preset].plan(seed=0).takes
    counts = Counter(take.label for take in takes)
    assert list(counts.values()) == [per_label] * 7
    assert all(normalise_label(label) == label for label in counts)
    assert len({take.seed for take in takes}) == len({take.group for take in takes}) == len(takes)


def test_the_current_preset_has_300_recordings_of_each_state_at_each_load():
    counts = Counter((take.label, take.payload_kg) for take in PRESETS["current"].plan(seed=0).takes)
    assert {payload_kg for _, payload_kg in counts} == {0, 8}
    assert set(counts.values()) == {300}


def test_a_smaller_data_set_is_the_start_of_a_larger_one():
    small, large = (replace(PRESETS["fusion"], per_label=count).plan(seed=5).takes for count in (2, 9))
    assert small == large[:14]


def accuracy(severity):
    """Of a forest that is given the spectra, levels and conditions of 210 short recordings in seven states."""
    rig = replace(RIGS["fusion"], samples=1024)
    takes = replace(PRESETS["fusion"], per_label=30, severity=severity).plan(seed=0).takes
    features = []
    for take in takes:
        channels = take.record(rig)
        signals = np.array([values for channel, values in channels.items() if channel.startswith(("j2", "j3"))])
        power = np.abs(np.fft.rfft(signals * np.hanning(1024)))[:, :512] ** 2
        bands = power.reshape(len(signals), 8, 64).mean(axis=-1)
        features.append([*bands.ravel(), *signals.mean(axis=1), take.payload_kg, take.temperature_c])
    forest = RandomForestClassifier(50, random_state=0)
    return cross_val_score(forest, features, [take.label for take in takes], cv=3).mean()


def test_nothing_but_the_fault_tells_the_labels_apart():
    # Three standard deviations of guessing on 210 recordings are 0.07.
    assert accuracy(severity=0) == pytest.approx(1 / 7, abs=0.07)
    assert accuracy(severity=0.7) > 0.5


@pytest.mark.parametrize(("preset", "robots"), [("wear", 5), ("cobot-wear", 5), ("plant", 6)])
def test_a_fault_grows_until_its_joint_fails_and_is_replaced(preset, robots):
    takes, events = PRESETS[preset].plan(seed=0)
    assert len(takes) == robots * 365
    assert {take.columns["robot"] for take in takes if take.label != "healthy"} == {event["robot"] for event in events}
    assert [event["event"] for event in events] == ["failure", "repair"] * (robots - 2)
    for failure, repair in zip(events[::2], events[1::2], strict=True):
        year = [take for take in takes if take.columns["robot"] == failure["robot"]]
        before = [take for take in year if take.columns["recorded_at"] < failure["at"]]
        after = [take for take in year if take.columns["recorded_at"] > repair["at"]]
        severities = [take.severity for take in before]
        assert severities == sorted(severities) and severities[120] == 0 and severities[-1] > 0.95
        assert before[-1].label.startswith(f"{failure['joint']}:") and not before[-1].replaced
        assert {(take.label, take.replaced) for take in after} == {("healthy", (failure["joint"],))}
        assert len(before) + len(after) == 365


@pytest.fixture(scope="module")
def plant_years():
    takes = PRESETS["plant"].plan(seed=0).takes
    return [takes[first : first + 365] for first in range(0, len(takes), 365)]


@pytest.mark.parametrize(
    ("column", "first", "every"),
    [("program", {"fast", "short", "parked-wrist"}, PROGRAMS), ("tool", {"gripper", "vacuum-plate"}, TOOLS)],
)
def test_half_of_the_plants_programs_and_tools_first_appear_after_90_days(column, first, every, plant_years):
    for year in plant_years:
        assert {take.columns[column] for take in year[:90]} == first
        assert {take.columns[column] for take in year[90:]} == set(every)


def test_a_plant_robot_switches_program_every_few_days_and_is_retaught_now_and_then(plant_years):
    for year in plant_years:
        days = [len(list(job)) for _, job in groupby(year, key=lambda take: take.columns["program"])]
        assert set(days[:-1]) == {2, 3, 4, 5, 6}
        assert 3 < len({take.program for take in year} - set(PROGRAMS.values())) < 30


def test_one_plant_recording_in_seven_starts_cold(plant_years):
    takes = [take for year in plant_years for take in year]
    assert np.mean([take.cold for take in takes]) == pytest.approx(1 / 7, abs=0.025)
    for take in takes:
        least_c, most_c = {"true": (15, 20), "false": (40, 50)}[take.columns["cold"]]
        assert least_c <= take.temperature_c <= most_c


def test_a_plant_recording_is_what_its_row_says(plant_years):
    take = next(t for t in plant_years[0] if t.cold and t.program == PROGRAMS["short"])
    rig = replace(RIGS["plant"], samples=512)
    alone = simulate_recording(
        rig=replace(rig, task=PROGRAMS[take.columns["program"]]),
        tool=take.columns["tool"],
        cold=True,
        temperature_c=take.temperature_c,
        robot=1,
        seed=take.seed,
    )
    np.testing.assert_equal(take.record(rig), alone)
