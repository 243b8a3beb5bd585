"""Fonts for users' names, in whatever script."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry

DEFAULT = "DejaVu Sans"


def font_for(text: str) -> tuple[str, FontEntry]:
    """The text, and a font that has all of it. What no font has is written as U+XXXX."""
    wanted = set(map(ord, text)) - {ord("\n")}
    for font in chain(_fonts(), _fonts(afresh=True)):
        if wanted <= _characters(font.fname):
            return text, font
    font = next(_fonts())
    have = _characters(font.fname) | {ord("\n")}
    return "".join(each if ord(each) in have else f"<U+{ord(each):04X}>" for each in text), font


def _fonts(afresh: bool = False) -> Iterator[FontEntry]:
    """Plain ones, the default first. Last Resort has a box for every character."""
    if afresh:
        _add_new_fonts()
    plain = (
        font
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight, font.stretch) == ("normal", 400, "normal")
        and not font.name.startswith(("Last Resort", "Noto Color"))
    )
    yield from sorted(plain, key=lambda font: (font.name != DEFAULT, "Sans" not in font.name))


@cache
def _add_new_fonts() -> None:
    """Matplotlib keeps its list of fonts, and misses any that was installed since."""
    manager = font_manager.fontManager
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(file)


@cache
def _characters(file: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(file).get_charmap())
    except (OSError, RuntimeError):  # matplotlib's list may hold a font that has been removed
        return frozenset()
