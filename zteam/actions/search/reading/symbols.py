"""Text in fonts such as Symbol and Wingdings, which draw a sign where the file stores a letter: "m" for μ."""

from string import ascii_lowercase, ascii_uppercase

_SIGNS = {
    "symbol": {ord(each): each for each in "0123456789!#%&()+,./:;<=>?[]_{|}"}
    | dict(zip(ascii_lowercase.encode(), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True))
    | dict(zip(ascii_uppercase.encode(), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
    | dict(zip(b"\x2d\x7e\xa2\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd6", "−∼′≤∞←→°±≥×•÷≠≈√", strict=True)),
    "wingdings": dict(zip(b"\x6f\xa8\xfb\xfc\xfd\xfe", "☐☐✗✓☒☑", strict=True)),
    "wingdings 2": dict(zip(b"\x4f\x50\x52\x54\xa3", "✗✓☑☒☐", strict=True)),
    "wingdings 3": {},
    "webdings": {},
}


def draws_signs(font: str) -> bool:
    return font.lower() in _SIGNS


def sign(code: int, font: str) -> str:
    """The sign at this position in the font."""
    return _SIGNS.get(font.lower(), {}).get(code & 0xFF, "[symbol]")


def as_drawn(text: str, font: str) -> str:
    """The text that a reader sees when it is set in this font."""
    if not draws_signs(font):
        return text
    # Office also stores the font's 256 positions as the private characters from U+F000.
    return "".join(sign(ord(each), font) if ord(each) >> 8 in (0, 0xF0) and each.strip() else each for each in text)
