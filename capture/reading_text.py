"""Decodes a file, and undoes what editors and web pages do to characters."""

import codecs
import html
import io
import re
import tokenize

# UTF-32 comes first because its mark begins with that of UTF-16.
ENCODING_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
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


def encodings_of(data: bytes) -> list[str]:
    marked = [encoding for mark, encoding in ENCODING_BY_MARK.items() if data.startswith(mark)]
    start = data[:4096]
    # Without a mark, UTF-16 shows by the zero half of each ASCII character.
    wide = [name for half, name in enumerate(("utf-16-be", "utf-16-le")) if start[half::2].count(0) > len(start) / 4]
    try:
        declared = tokenize.detect_encoding(io.BytesIO(start.replace(b"\r", b"\n").replace(b"\n\n", b"\n")).readline)[0]
    except (SyntaxError, ValueError):
        declared = "utf-8"
    return [*marked, *wide, declared, "cp1252"]


def first_decoding(data: bytes) -> str:
    for encoding in encodings_of(data):
        try:
            return data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
    return data.decode("latin-1")


def decode(data: bytes) -> str:
    text = first_decoding(data)
    if text.count("\0") > len(text) // 100 or len(CONTROL.findall(text)) > max(2, len(text) // 100):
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
