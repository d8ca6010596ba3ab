"""The course: its assignments, cases, data, limits and rubric."""

from auditor.course.model import Course, load_course

__all__ = ["Course", "load_course"]
