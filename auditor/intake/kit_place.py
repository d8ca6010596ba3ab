"""Where a kit lies in a repository. The hook asks too, so this imports next to nothing."""

from pathlib import Path

COURSE_FILE = "course.toml"
KIT_FOLDER = "auditor-kit"  # beside the course file, with all that it names
REPORT_FOLDER = "auditor-report"  # where a student's check writes by default


def kit_in(folder: Path) -> Path | None:
    """Return the course file of the kit at the top of a folder, or else in one of its subfolders."""
    for pattern in (KIT_FOLDER, f"*/{KIT_FOLDER}"):
        for found in sorted(folder.glob(pattern)):
            if found.with_name(COURSE_FILE).is_file():
                return found.with_name(COURSE_FILE)
    return None


def is_ours(path: str) -> bool:
    """Say whether a file of a submission is a kit's or a check's, and so none of the student's work."""
    return not {KIT_FOLDER, REPORT_FOLDER}.isdisjoint(path.split("/")[:-1])
