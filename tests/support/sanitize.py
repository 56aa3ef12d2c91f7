"""Apply the lessons' sanitize.cfg as nbval does."""

import re

from nbval.plugin import get_sanitize_patterns

from helpers.base.paths import notebooks_dir


def sanitized(text):
    rules = (notebooks_dir() / "sanitize.cfg").read_text(encoding="utf-8")
    pairs = get_sanitize_patterns(rules)
    assert len(pairs) == rules.count("regex:") == 4  # nbval skips a malformed rule silently
    for pattern, replacement in pairs:
        text = re.sub(pattern, replacement, text)
    return text
