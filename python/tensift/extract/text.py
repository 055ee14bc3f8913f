"""Decodes a file, and undoes what editors and web pages do to characters."""

import html
import re

from bs4.dammit import UnicodeDammit

# As Python lets a script declare it.
DECLARED_ENCODING = re.compile(rb"\A(?:#.*\n)?#.*coding[:=][ \t]*([-\w.]+)")
CONTROL = re.compile(r"[\x01-\x06\x0e-\x19\x1c-\x1f]")
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|nbsp|#\d{1,6}|#x[0-9a-fA-F]{1,5});")
WIDE_SPACES = "\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u3000"
INVISIBLES = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\x1a"
PLAIN_CHARACTERS = str.maketrans(WIDE_SPACES + "\u2212", " " * len(WIDE_SPACES) + "-", INVISIBLES)
ODD_CHARACTER = re.compile(f"[{WIDE_SPACES}{INVISIBLES}\u2212]|{ENTITY.pattern}")
# An open quote takes the rest of the line, so that nothing is searched twice.
QUOTED = re.compile(rf"""({STRING}|(?<!&)#.*|["'].*)""")
SMART_QUOTE = re.compile("[\u2018\u2019\u201c\u201d]")
SMART_STRING = re.compile(
    rf"{STRING}|#.*|[\u201c\u201d](?P<double>[^\u201c\u201d\"]*)[\u201c\u201d\"]"
    r"|[\u2018\u2019](?P<single>[^\u2018\u2019']*)[\u2018\u2019']|[\"'].*"
)


def decode(data: bytes) -> str:
    declared = [name.decode() for name in DECLARED_ENCODING.findall(data[:1000])]
    text = UnicodeDammit(data, user_encodings=[*declared, "utf-8", "cp1252"]).unicode_markup or ""
    if len(CONTROL.findall(text)) > max(2, len(text) // 100):
        raise ValueError("the file holds binary data, not a script, a notebook or the text of a report")
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def without_colours(text: str) -> str:
    return COLOUR.sub("", text)


def with_plain_characters(line: str) -> str:
    """Replaces odd spaces and HTML entities, unless they are only in strings and comments, where they break nothing."""
    if not ODD_CHARACTER.search(line):
        return line
    parts = QUOTED.split(line)
    if any(ENTITY.search(code) for code in parts[::2]):
        parts = QUOTED.split(ENTITY.sub(lambda entity: html.unescape(entity[0]), line))
    parts[::2] = [code.translate(PLAIN_CHARACTERS) for code in parts[::2]]
    return "".join(parts)


def with_straight_quotes(line: str) -> str:
    def straighten(match: re.Match[str]) -> str:
        quote = '"' if match.lastgroup == "double" else "'"
        return quote + match[match.lastgroup] + quote if match.lastgroup else match[0]

    if not SMART_QUOTE.search(line):
        return line
    return SMART_STRING.sub(straighten, re.sub("[\u201c\u201d]{3}", '"""', line))
