"""Which Python a student would have had on a given day."""

from datetime import date, timedelta

Minor = tuple[int, int]

PYTHON2: Minor = (2, 7)
OLDEST: Minor = (3, 6)  # uv serves nothing older
# Days to go back to when a commit's date is not the code's: before pandas 2 and NumPy 1.24, and before pandas 1.
LANDMARKS = (date(2022, 6, 30), date(2019, 12, 31))
_FIRST_RELEASES = {(3, 6): date(2016, 12, 23), (3, 7): date(2018, 6, 27)}
_ADOPTION = timedelta(days=130)  # until the large libraries have wheels for a new Python


def in_use_from(minor: Minor) -> date:
    """Since 3.8 there has been a new Python every October."""
    return _FIRST_RELEASES.get(minor, date(2011 + minor[1], 10, 14)) + _ADOPTION


def python_of(day: date) -> Minor:
    minor = OLDEST
    while in_use_from((3, minor[1] + 1)) <= day:
        minor = (3, minor[1] + 1)
    return minor


def dotted(minor: Minor) -> str:
    return f"{minor[0]}.{minor[1]}"
