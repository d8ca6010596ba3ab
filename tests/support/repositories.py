"""Git repositories of our own making."""

import os
import shutil
import subprocess
import zipfile


def git(folder, *args, date="2026-01-01T12:00:00+09:00", stdin=None):
    identity = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"), ("DATE", date))
    }
    environment = os.environ | identity | {"GIT_CONFIG_GLOBAL": os.devnull}
    done = subprocess.run(
        ["git", *args], cwd=folder, env=environment, check=True, capture_output=True, text=True, input=stdin
    )
    return done.stdout.strip()


def write_tree(folder, tree):
    for path, content in tree.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def commit_trees(folder, trees):
    """Commit each whole tree in turn, on consecutive days from 2026-01-01. Returns the commit ids."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    ids = []
    for number, tree in enumerate(trees, 1):
        for child in folder.iterdir():
            if child.name != ".git":
                shutil.rmtree(child) if child.is_dir() else child.unlink()
        write_tree(folder, tree)
        git(folder, "add", "-A")
        git(folder, "commit", "-q", "--allow-empty", "-m", f"step {number}", date=f"2026-01-{number:02}T12:00:00+09:00")
        ids.append(git(folder, "rev-parse", "HEAD"))
    return ids


def zipped(path, tree):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in tree.items():
            archive.writestr(name, content)
    return path
