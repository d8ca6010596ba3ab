- id: auditor
  name: auditor
  description: Reviews code, reports and committed files without running anything, and explains in Korean.
  entry: auditor check
  language: python
  # One process sees all the staged files and parses the project once.
  require_serial: true
  # Notes and suspicions do not fail the hook, and pre-commit would hide them.
  verbose: true
