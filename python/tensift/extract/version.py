"""Finds the PyTorch release that a report names."""

import re

HINT = re.compile(r"[12](?<![\d.].)\.\d\d?(?!\d)|ersion")
NUMBER = r"v?(?P<version>[12]\.\d{1,2}(?:\.\d{1,2})?(?:\.dev\d{8})?)(?!\.?\d)"
TORCH = r"(?<![\w/.-])(?<!build )(?:py)?torch"
DECORATION = r"[ \t:=*`'\"|(]"
# Without a name beside it, a number of two parts is as likely to be a measurement.
NO_UNIT = (
    r"(?:(?<=\.\d\.\d)|(?<=\.\d\d\.\d)|(?<=\d{8})"
    r"|(?=[`*]*(?:[.,;:)+]|\s*$| (?:and|but|or|too|as|it|the|with|on|nightly)\b)))"
)

# Tools print these, so they count in the comments of a script too. The surest come first.
STATED = (
    rf"{TORCH}[ _]version{DECORATION}{{1,9}}(?:is )?{NUMBER}",
    rf"{TORCH}[ \t]?==[ \t]?{NUMBER}",
)
MENTIONED = (
    rf"torch\.__version__[\s:=`'\")]{{1,9}}(?:is )?{NUMBER}",
    rf"{TORCH}(?:{DECORATION}{{1,40}}|[-@])?(?:(?:nightly|release|is){DECORATION}{{1,3}})?{NUMBER}",
    rf"^[#* ]*versions?\b[\s:*`]{{1,12}}(?=v?2){NUMBER}",
    rf"\b(?:on|in|with|since|using|under|(?:upgrad|updat)\w+ to|nightly) (?:version )?[`*(]*(?=v?2){NUMBER}{NO_UNIT}",
)
OTHER_SOFTWARE = re.compile(
    r"\b(?:python|cuda|cudnn|rocm|nccl|numpy|triton|glibc|gcc|clang|ubuntu|tensorflow|transformers|torch\w+|pandas)"
    r"(?: \w+)? $",
    re.IGNORECASE,
)
# "Works on 2.8 but fails on 2.9" is a report about 2.9.
GOOD_RELEASE = re.compile(r"(?<!not )(?<!n't )\b(?:work(?:s|ed)|fine|passe[sd]|fixed|ok)\b(?:(?!but)[^.,;\n])*$", re.I)


def first_release(patterns: tuple[str, ...], text: str, *, good_too: bool) -> str:
    for pattern in patterns:
        for match in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE):
            before = text[max(0, match.start() - 40) : match.start()]
            is_other = "torch" not in match[0].lower() and OTHER_SOFTWARE.search(before)
            if not is_other and (good_too or not GOOD_RELEASE.search(before)):
                return match["version"]
    return ""


def without_irrelevant_lines(text: str) -> str:
    """The patterns are too slow for a long log."""
    return "\n".join(line if HINT.search(line) else line.strip() and "." for line in text.split("\n"))


def version_in(prose: str, source: str) -> str:
    prose, source = without_irrelevant_lines(prose), without_irrelevant_lines(source)
    return (
        first_release(STATED + MENTIONED, prose, good_too=False)
        or first_release(STATED, source, good_too=True)
        or first_release(STATED + MENTIONED, prose, good_too=True)
    )
