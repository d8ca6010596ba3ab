"""What the supervisor is told. Its modules import next to nothing, so that it stays small and forks fast."""

STATUS_DESCRIPTOR = 63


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
    interval: float
    reserves_addresses: bool
    streams: list[str]  # the files behind stdin, stdout and stderr
    writable: list[str]  # the folders whose growth counts as output
    shared_memory: str  # the one of them that the run sees as /dev/shm
    status: str | None = None  # a file to open as `STATUS_DESCRIPTOR`, where bubblewrap is the tier
    landlock: list[str] | None = None  # what may be read, where Landlock is the tier
