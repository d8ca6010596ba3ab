"""Runs a notebook's cells in Jupyter's own kernel, through nbclient, inside the sandbox.

This file is copied beside the notebook and run by the notebook's own Python, from 3.6 up. It reads a request from
standard input, and appends lines of JSON about the cells to the log that the request names. A later line about a cell
replaces an earlier one.
"""
# ruff: noqa: UP006, UP035

import sys

del sys.path[0]  # a file beside the notebook must not stand in for a library

import json  # noqa: E402
import os  # noqa: E402
import signal  # noqa: E402
from typing import IO, Any, Dict, List  # noqa: E402

import nbformat  # noqa: E402
from jupyter_client.manager import AsyncKernelManager  # noqa: E402
from nbclient import NotebookClient  # noqa: E402
from nbclient.exceptions import DeadKernelError  # noqa: E402

MOST_TEXT = 1 << 20
TEXT_FORMS = ("text/plain", "text/markdown", "text/latex", "text/html")


def client_for(request: Dict[str, Any], home: str) -> Any:
    """The kernel talks over Unix sockets, since the sandbox has no network. It draws no pictures."""
    watch = os.path.abspath(request["watch"])
    start = f"exec(open({watch!r}).read() + 'start(shell)', dict(__name__='watch', shell=get_ipython()))"
    settings = {
        "IPKernelApp": {"exec_lines": [start]},
        "HistoryManager": {"enabled": False},
        "InteractiveShell": {"display_page": True},
    }
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", f"--config={home}/settings.py"]
    files = {
        "settings.py": f"c.update(type(c)({settings!r}))\nc.InlineBackend.figure_formats = set()\n",
        "kernels/notebook/kernel.json": json.dumps({"argv": command, "display_name": "", "language": "python"}),
        "request.json": json.dumps(request),
    }
    for name, text in files.items():
        os.makedirs(os.path.dirname(os.path.join(home, name)), exist_ok=True)
        with open(os.path.join(home, name), "w", encoding="utf-8") as file:
            file.write(text)
    os.environ.update(JUPYTER_PATH=home, AUDITOR_KERNEL_HOME=home)
    del os.environ["MPLBACKEND"]  # so that the kernel chooses its own
    manager = AsyncKernelManager(kernel_name="notebook", transport="ipc", ip=os.path.join(home, "k"))
    cells = [nbformat.v4.new_code_cell(cell["code"]) for cell in request["cells"]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    # The sandbox has the limits on time, and only it can tell a slow run from a busy machine.
    return NotebookClient(notebook, km=manager, allow_errors=True, timeout=None, startup_timeout=3600)


def trimmed(outputs: List[Dict[str, Any]]) -> List[Dict[str, Any]]:
    """Keep the text of the outputs, and only the names of a value's other forms."""
    printed = "".join(output["text"] for output in outputs if output.get("name") == "stdout")
    kept = [{"output_type": "stream", "text": printed[:MOST_TEXT]}]  # type: List[Dict[str, Any]]
    for output in outputs:
        if "data" in output:
            data = {form: value[:MOST_TEXT] if form in TEXT_FORMS else "" for form, value in output["data"].items()}
            kept.append({"output_type": "display_data", "data": data})
    return kept


def watched(home: str) -> Dict[str, Any]:
    """Take what the kernel noted about the cell that has just run. An empty cell leaves nothing."""
    path = os.path.join(home, "cell.json")
    if not os.path.exists(path):
        return {"errors": []}
    with open(path) as file:
        noted = dict(json.load(file))
    os.remove(path)
    return noted


def write(log: IO[str], record: Dict[str, Any], cell: Any) -> None:
    log.write(json.dumps(dict(record, outputs=trimmed(cell.outputs) + record["errors"])) + "\n")
    log.flush()


def main() -> None:
    request, home = json.loads(sys.stdin.read()), os.environ["TMPDIR"]
    client, records = client_for(request, home), []
    with client.setup_kernel(), open(request["log"], "w") as log:
        for index, (asked, cell) in enumerate(zip(request["cells"], client.nb.cells)):  # noqa: B905
            try:
                client.execute_cell(cell, index)
            except DeadKernelError:
                process = getattr(client.km, "provisioner", client.km.__dict__.get("kernel"))
                if getattr(process, "process", process).poll() == -signal.SIGPROF:
                    log.write(json.dumps({"out_of_time": True}) + "\n")
                break
            records.append(dict(watched(home), cell=asked["number"]))
            write(log, records[-1], cell)
            failed = [error["ename"] for error in records[-1]["errors"]]
            if failed and asked["was_run"] and failed != [asked["saved_error"]]:
                break
        for record, cell in zip(records, client.nb.cells):  # noqa: B905
            write(log, record, cell)  # a later cell may have updated what an earlier one displayed
        log.flush()
        os._exit(0)  # the sandbox ends the kernel, and whatever the notebook left running


if __name__ == "__main__":
    main()
