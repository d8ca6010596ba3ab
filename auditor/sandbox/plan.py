"""What the supervisor is told. It starts once for every run, so it and its modules import next to nothing."""


class Plan:
    """One run in plain values, which `marshal` carries."""

    argv: list[str]
    cwd: str
    env: dict[str, str]
    random_addresses: bool
    cpu: float
    wall: float
    memory: int
    output: int
    processes: int
    streams: list[str]  # the files behind stdin, stdout and stderr
    writable: list[str]  # the folders whose growth counts as output
    landlock: list[str] | None = None  # what may be read, where Landlock is the tier
