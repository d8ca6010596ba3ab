"""Notebooks of our own making, and a kernel that needs no package index."""

import json
import sys
from pathlib import Path

from auditor.runtimes import provider
from auditor.runtimes.resolver import Resolution


def notebook(*cells, language="python"):
    """A cell is Markdown text, or a pair of code and its saved output: printed text, an output, or None."""
    version = "{}.{}.0".format(*sys.version_info)
    metadata = {"language_info": {"name": language, "version": version}}
    made = [_cell(cell, count) for count, cell in enumerate(cells, 1)]
    return json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": metadata, "cells": made}, ensure_ascii=False)


def value(text):
    return {"output_type": "execute_result", "execution_count": 1, "metadata": {}, "data": {"text/plain": text}}


def error(name):
    return {"output_type": "error", "ename": name, "evalue": "", "traceback": []}


def _cell(cell, count):
    if isinstance(cell, str):
        return {"cell_type": "markdown", "metadata": {}, "source": cell}
    code, saved = cell
    if isinstance(saved, str):
        saved = {"output_type": "stream", "name": "stdout", "text": saved + "\n"}
    outputs = [saved] if saved else []
    return {"cell_type": "code", "metadata": {}, "source": code, "execution_count": count, "outputs": outputs}


def use_own_kernel(monkeypatch):
    """Every environment becomes the one that runs the tests, which has ipykernel."""
    monkeypatch.setattr(provider, "resolve", lambda *_: Resolution({"ipykernel": "0"}))
    monkeypatch.setattr(provider, "install", lambda *_: Path(sys.prefix))
    monkeypatch.setenv("AUDITOR_PYTHONS", str(Path(sys.base_prefix, "bin")))
