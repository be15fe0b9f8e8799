from datetime import UTC, datetime

import pytest

import jointdx
from jointdx.data.events import Event, read_events


@pytest.mark.parametrize(
    "text",
    [
        "robot,at,event,joint\ncell7,2027-02-01T08:30:00,failure,j2\ncell7,2027-02-14,repair,\n",
        "Plant 3;;;\n\nRobot;At;Event;Joint\nCell7;14.02.2027;Repair;\n;;;\nCell7;01.02.2027 08:30;FAILURE;A2\n",
        "event\tat\trobot\tjoint\r\nfailure\t2/1/2027 8:30 AM\tcell7\t2\r\nrepair\t2/14/2027\tcell7\r\n",
        "robot,at,event,joint\ncell7,2027-02-01 09:30+01:00,failure,J2\ncell7,14-Feb-27,repair,\n",
    ],
)
def test_an_events_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "events.csv").write_text(text)
    assert read_events(tmp_path / "events.csv") == [
        Event("cell7", datetime(2027, 2, 1, 8, 30, tzinfo=UTC), "failure", "j2"),
        Event("cell7", datetime(2027, 2, 14, 23, 59, 59, tzinfo=UTC), "repair", None),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,01/02/2027,repair", "day and month could be swapped"),
        ("a,Monday,repair", "'Monday' under at"),
        ("a,2027-02-01,greased", "the event 'greased'"),
        (",2027-02-01,repair", "no robot"),
    ],
)
def test_a_bad_event_is_named_with_its_line(tmp_path, row, cause):
    (tmp_path / "events.csv").write_text(f"robot,at,event\n{row}\n")
    with pytest.raises(jointdx.InputError, match=f"events.csv line 2 .*{cause}"):
        read_events(tmp_path / "events.csv")
