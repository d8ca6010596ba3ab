"""Code that runs inside the program's own interpreter: standard library only, Python 2.7 and up.

An instrument is a module here with two functions. `install(session, emit)` runs in the program, and calls `emit` with
a list of JSON values for each thing that it sees. `summarise(rows)` runs in the auditor, on the rows of all processes.
"""
