"""Made-up diagnoses, events and fleets, by the day."""

from datetime import UTC, datetime, timedelta

import pandas as pd

from jointdx.diagnosis import Alarm, Diagnosis, Evidence, Spectrum
from tests.signals import robot_frame


def at(day):
    return (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=day)).isoformat()


def diagnosed(robot=None, day=None, *, j2=0.5, alarms=(), file=None, **fields):
    """``alarms`` has a joint and the day when it was raised, two after its onset."""
    name = file or f"{robot}-{day}.csv"
    usual = {"status": "healthy", "label": "healthy", "confidence": 1.0, "probabilities": {"healthy": 1.0}}
    usual["joints"] = {"j1": 0.4, "j2": j2}
    if j2 > 1:
        usual["status"] = "anomaly"
        usual["evidence"] = [Evidence("j2", "j2.torque", "line", 20, 60, "order", "sun", 9, 0.5, 1.5, "It is 9 times.")]
        usual["spectra"] = [Spectrum("j2", "j2.torque", "order", "order", [0, 50, 100], [19, 0], [3, 3], {"sun": 40})]
    if fields.get("status") == "cannot_judge":
        usual = {"reason": f"{name} can't be judged: the arm is at rest."}
    standing = [Alarm(joint, at(raised - 2), at(raised), 0.25) for joint, raised in alarms]
    return Diagnosis(name, robot=robot, recorded_at=None if day is None else at(day), alarms=standing, **usual | fields)


def write_events(folder, *events):
    """Each is a robot, a day, what happened and a joint."""
    rows = [f"{robot},{at(day)},{event},{joint}" for robot, day, event, joint in events]
    (folder / "events.csv").write_text("\n".join(["robot,at,event,joint", *rows]))
    return folder / "events.csv"


def write_fleet(folder):
    """Two robots, daily from day 0 to 40. The j2 of "worn" cracks on day 25, fails on day 32 and is repaired."""
    rows = []
    for robot in "sound", "worn":
        for day in range(41):
            label = "j2:crack" if robot == "worn" and 25 <= day <= 32 else "healthy"
            robot_frame(label, seed=len(rows)).to_parquet(folder / f"{robot}{day}.parquet")
            rows.append({"file": f"{robot}{day}.parquet", "robot": robot, "recorded_at": at(day), "label": label})
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    write_events(folder, ("worn", 32.5, "failure", "j2"), ("worn", 32.75, "repair", "j2"))
    return folder
