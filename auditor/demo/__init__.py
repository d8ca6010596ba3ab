"""The sample submission of `auditor demo`: four small programs with faults planted along a history."""
