"""This module rewrites a price's text so that each amount in it is one number, and all other numbers are gone."""

import re
import tomllib
from functools import cache

from scrapy_entityres.products.pricing.magnitudes import EAST_ASIAN, MagnitudeReader
from scrapy_entityres.products.vocabulary import DATA
from scrapy_entityres.text.currencies import SIGN, mark_signs
from scrapy_entityres.text.normalize import clean, fold
from scrapy_entityres.text.phrases import any_of

WORDS = tomllib.loads((DATA / "prices.toml").read_text(encoding="utf-8"))
# These characters of Unicode's private area take the place of three kinds of label.
GROSS, NET, PAST_LOW = "\ue000", "\ue001", "\ue002"

_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_TAGS = r"(?:\s|</?(?!sup)[a-z]{1,6}\b[^<>]{0,200}>){0,20}"
_RAISED_CENTS = re.compile(
    rf"(?<![\d.,])(\d{{1,3}}(?:[., ]\d{{3}}){{1,3}}|\d{{1,9}})[.,]?{_TAGS}"
    r"(?:<sup\b[^<>]{0,200}>\s?[.,]?(\d\d)\s?</sup>|([⁰¹²³⁴-⁹]{2})(?![⁰¹²³⁴-⁹]))"
)
_FOOTNOTE = re.compile(r"<sup\b[^<>]{0,200}>\d\)?</sup>|(?<![a-zA-Zм])[⁰¹²³⁴-⁹](?<![⁰¹²³⁴-⁹]{2})(?![⁰¹²³⁴-⁹])[)⁾]?")
_STRUCK = re.compile(r"<(?:del|s|strike)\b[^<>]{0,200}>")
_NOT_MONEY = re.compile(r"(?<![\d.,])(?:\d{1,4}[./-]\d{1,2}[./-]\d{4}|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d\d"
                        r"|[\d.,]{1,6} ?%|\d\d?:\d\d(?! ?kr)|0\d{2,4}(?:[ /-]\d{2,8}){1,4})(?!\d)")  # fmt: skip
_NO_CENTS = re.compile(r"(?<=\d) ?[.,:/]-{1,2}(?!\d)")
_SPACED_MARK = re.compile(r"(?<=\d)(?: ?([.,]) | ([.,])|(:))(?=\d\d(?!\d))")
_NO_ZERO = re.compile(r"(?<=[$£€¥])\.+(?=\d\d?(?![\d.,]))")
_TENTHS_OF_YUAN = re.compile(r"(?<![\d.,])(\d{1,6})[元块](\d)(?:[角毛](?:(\d)分)?|$)")
_DIGITS = r"(\d{1,3}(?:[., ]\d{3}){1,3}|\d{1,6})"
_WHOLE = rf"(?<![\d.,]){_DIGITS}"


def prepared(raw: str, hint: str | None, domain: str) -> str:
    """Give a price's text without markup, and folded. `hint` and `domain` tell which letters are a currency."""
    patterns = _patterns()
    text = _STRUCK.sub(" was ", _FOOTNOTE.sub(" ", _RAISED_CENTS.sub(_with_raised_cents, raw)))
    text = fold(mark_signs(" ".join(clean(text).split()), hint, domain))
    text = patterns["rating"].sub(" ; ", text)
    text = _with_signs(patterns["spelt_cents"].sub(_with_spelt_cents, text))
    text = patterns["gross"].sub(f" {GROSS} ", patterns["net"].sub(f" {NET} ", text))
    text = _NO_CENTS.sub("", _NOT_MONEY.sub(" ; ", patterns["past_low"].sub(f" {PAST_LOW} ", text)))
    text = _NO_ZERO.sub("0.", _SPACED_MARK.sub(lambda match: match[1] or match[2] or ",", " ".join(text.split())))
    text = patterns["sign_as_mark"].sub(_with_sign_as_mark, text)
    text = patterns["split_cents"].sub(lambda match: match[1] + _joined(match[2], match[3]), text)
    return _in_digits(_TENTHS_OF_YUAN.sub(r"\1.\2\3元", text), hint, domain)


def joined_nodes(parts: list[str]) -> str:
    """Join the text nodes of an item loader's list. Two whole numbers in a row are an amount and its raised cents."""
    text = " ; ".join(filter(None, parts))
    text = re.sub(
        rf"{_WHOLE}(?:[.,]| ; [.,])? ; [.,]?(\d\d)(?![\d.,])",
        lambda match: match[0] if match[0] == f"{match[2]} ; {match[2]}" else _joined(match[1], match[2]),
        text,
    )
    return re.sub(r"(?<=\D) ; | ; (?=\D)", " ", text)


def _joined(whole: str, cents: str) -> str:
    return f"{re.sub('[., ]', '', whole)}.{cents}"


def _with_raised_cents(match: re.Match[str]) -> str:
    return _joined(match[1], match[2] or match[3].translate(_RAISED))


def _with_spelt_cents(match: re.Match[str]) -> str:
    whole, currency, cents = match.groups()
    return f"{_joined(whole, cents.zfill(2))} {'£' if currency.startswith('pound') else currency}"


def _with_signs(text: str) -> str:
    """Put the sign for a currency's name that follows an amount."""
    for sign in WORDS["spelt"]:
        text = _patterns()[sign].sub(f" {sign}", text)
    return text


def _with_sign_as_mark(match: re.Match[str]) -> str:
    """In "£10 £20" and in "pack of 2 €50", the sign belongs to the second number."""
    lead, whole, sign, gap, cents = match.groups()
    return (
        match[0]
        if lead or (sign[0] == " " and not gap and match.start())
        else f"{_joined(whole, cents)} {sign.strip()}"
    )


def _in_digits(text: str, hint: str | None, domain: str) -> str:
    """Write out words for powers of ten. Without a currency, "4K" or "18k" is more likely no price at all."""
    written = _magnitudes().written_out(text)
    if written == text or hint or re.search(SIGN, text):
        return written
    marked = mark_signs(written, hint, domain)  # A doubtful sign is believed only right beside digits.
    return marked if re.search(SIGN, marked) or EAST_ASIAN.search(text) else text


@cache
def _magnitudes() -> MagnitudeReader:
    return MagnitudeReader(WORDS["magnitudes"], WORDS["words"]["range"])


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    tax, words = ({name: any_of(each) for name, each in WORDS[section].items()} for section in ("tax", "words"))
    rate = r"(?:[. ]*(?:gesetzl\w*|der|la)\b)*[. ]*(?:\d\d?(?:[.,]\d)? ?% ?(?:de )?)?"
    after = r"[. ]*(?:\(?\d\d?(?:[.,]\d)? ?%\)? ?)?"
    label = any_of([*WORDS["before"]["current"], *WORDS["before"]["former"], *WORDS["words"]["price"]])
    spelt = {sign: any_of(names) for sign, names in WORDS["spelt"].items()}
    currency = "|".join([SIGN, "pounds?", *spelt.values()])
    sources = {sign: rf"(?<=\d) ?{names}" for sign, names in spelt.items()} | {
        "rating": rf"{words['rated']}:? \d(?:[.,]\d\d?)? {words['out_of']} 5(?!\d),?",
        "spelt_cents": rf"(?<!\d)(?<!\d[.,]){_DIGITS} ({currency}) "
        rf"(?:{words['before_cents']} )?(\d\d?) {words['spelt_cents']}",
        "net": rf"{tax['names']}{after}{tax['excluded']}\.?|{tax['without']}{rate}{tax['names']}\.?|{tax['net']}",
        "gross": rf"{tax['with']}{rate}(?:{SIGN} ?[\d.,]+ |[\d.,]+ ?{SIGN} )?{tax['names']}\.?"
        rf"|{tax['names']}{after}{tax['included']}\.?|{tax['gross']}",
        "past_low": rf"{words['lowest']}[^\d]{{0,50}}(?<![\d.,])30[ -]?{words['days']}|30[ -]?{words['days']}[ -]"
        rf"[^\d]{{0,12}}{words['lowest']}",
        # "12€99" and "199 руб. 90 коп."
        "sign_as_mark": rf"((?:{SIGN} ?)?){_WHOLE}( ?{SIGN})\.?( ?)(\d\d)"
        rf"(?: ?{words['cents']}\.?|$|(?<=[^ ]\d\d)(?![\d.,]))",
        # Cents in an element of their own, with nothing before the amount that could make it a size or a count.
        "split_cents": rf"(^|{SIGN} ?|{label}:? ){_WHOLE} (\d\d)(?=$| ?{SIGN}| ?[/(*]| {label}| [{GROSS}{NET}])",
    }
    return {name: re.compile(source) for name, source in sources.items()}
