"""A page's one inline script, with the digest by which its content security policy admits it."""

import base64
import hashlib
from functools import cache
from typing import NamedTuple

from markupsafe import Markup

from reports.layout.pages import page


class Script(NamedTuple):
    text: Markup
    digest: str


@cache
def script(template: str) -> Script:
    """Return a script from the templates."""
    text = page(template)
    return Script(Markup(text), "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode())
