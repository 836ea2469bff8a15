import pytest

from scrapy_entityres.text.times import read_time


@pytest.mark.parametrize(
    ("zone", "time"),
    [("GMT+0200", "07:00"), ("UTC+2", "07:00"), ("utc +02:00", "07:00"), ("GMT-5", "14:00"), ("(GMT+05:30)", "03:30"),
     ("GMT+0530", "03:30"), ("GMT+530", "03:30"), ("UTC+10", "23:00"), ("GMT", "09:00"), ("+0200", "07:00"),
     ("GMT+0200 (Eastern European Standard Time)", "07:00")],
)  # fmt: skip
def test_an_offset_after_gmt_is_that_far_ahead_of_it(zone, time):
    assert read_time(f"Wed Mar 25 2026 09:00:00 {zone}")[11:16] == time
