"""This module reads an organisation's match fields: its name, its address and its phones."""

import re
from functools import partial
from typing import Any, NamedTuple

from scrapy_entityres.profiles.organization.addresses import Address, read_address
from scrapy_entityres.runtime.memo import Memo
from scrapy_entityres.text.addresses import HAS_UNSPACED, WORDS, NameNormalizer, spellings
from scrapy_entityres.text.normalize import clean, fold, normalize
from scrapy_entityres.text.placeholders import is_placeholder

_LONGEST = 300
_NAME_WORDS = spellings("name_words")
_INITIALS = re.compile(r"(?<!\S)[^\W\d](?: [^\W\d](?!\S))++")
_LAST_FORM = re.compile(f" (?:and )?(?:{'|'.join(WORDS['legal_forms'])})$")
_FIRST_FORM = re.compile(f"^(?:{'|'.join(WORDS['leading_forms'])}) ")
_FULL_FORM = re.compile(rf"(?<!\S)(?:{'|'.join(sorted(map(normalize, WORDS['full_forms']), reverse=True))})(?!\S)")
_UNSPACED_FORM = re.compile("|".join(map(normalize, WORDS["unspaced_forms"])))
_BRANCH = re.compile(f"(.{{0,20}})(?:{'|'.join(WORDS['branch_marks'])})$")
_NAMED_BRANCH = re.compile(r"(?:[-–,(]\s?)([^-–,()]{1,40}) (?:branch|filiale|niederlassung)\)?$")
_TRAILING_BRANCH = re.compile(f" (?:{'|'.join(WORDS['branch_words'])}) (.{{1,40}})$")
_BRACKETED_BRANCH = re.compile(f"[-(]([^-()]{{1,20}})(?:{'|'.join(WORDS['branch_marks'])})\\)?$")
_PHONE_ENDS = re.compile(r"[,;|、]|\bor\b|(?<=\d{7}) ?/ ?(?=[+(\d][\d ()-]{6})| / ")
_EXTENSION = re.compile(r"(?:x|ext\.?|#|转) ?\d{1,5}\s*$|\.0$")
_STOP, _PLACEHOLDERS = frozenset(WORDS["stop"]), frozenset(WORDS["placeholders"])


class Name(NamedTuple):
    """This is an organisation's name. Its `text` is without the legal form and the branch."""

    text: str = ""
    branch: str = ""
    has_form: bool = False


class MatchFields(NamedTuple):
    """These are the normalised fields that an organisation is matched by."""

    name: Name
    address: Address
    phones: tuple[str, ...]
    postcode: str
    city: str


class FieldReader:
    """A field reader turns a record's roles into match fields, leaving out the user's `noise` words."""

    def __init__(self, noise: list[str]) -> None:
        self._normalizer = NameNormalizer(noise)
        self._names, self._addresses = Memo(self._name), Memo(partial(read_address, normalizer=self._normalizer))

    def read(self, roles: dict[str, Any]) -> MatchFields:
        name, address, phone, postcode, city = (
            "" if is_placeholder(text := value[:_LONGEST]) else text
            for value in (
                roles.get("title") or roles.get("company", ""),
                *(roles.get(role, "") for role in ("address", "phone", "postcode", "city")),
            )
        )
        postcode = normalize(postcode.partition("-")[0] if len(postcode) > 6 else postcode).replace(" ", "")
        return MatchFields(
            self._names[name], self._addresses[address], _phones(phone), postcode, self._normalizer.plain(city)
        )

    def _name(self, text: str) -> Name:
        branch = ""
        text = fold(clean(text))
        if named := _NAMED_BRANCH.search(text) or _TRAILING_BRANCH.search(text) or _BRACKETED_BRANCH.search(text):
            text, branch = text[: named.start()], normalize(named[1])
        key = self._normalizer.plain(text.replace("&", " and "))
        if key in _PLACEHOLDERS:
            return Name()
        if HAS_UNSPACED(key):
            marked = _BRANCH.search(key)
            head, *rest = _UNSPACED_FORM.split(key[: marked.end(1)] if marked else key, maxsplit=1)
            if rest and head:
                return Name(head, rest[0] or branch or "?" * bool(marked), True)
            return Name(_UNSPACED_FORM.sub("", "".join([head, *rest])), branch or "?" * bool(marked), bool(rest))
        bare = " ".join(_FULL_FORM.sub("", key).split()) or key
        whole = _FIRST_FORM.sub("", _INITIALS.sub(lambda match: match[0].replace(" ", ""), bare))
        key, has_full_form = whole, bare != key
        for _ in range(3):
            key = _LAST_FORM.sub("", key)
        words = [_NAME_WORDS.get(word, word) for word in key.split() if word not in _STOP]
        return Name(" ".join(words) or key, branch, has_full_form or key != whole)


def _phones(text: str) -> tuple[str, ...]:
    """Give each number's digits without leading zeros, but no masked number and no dummy."""
    found = set()
    for part in _PHONE_ENDS.split(fold(clean(text))):
        part = _EXTENSION.sub("", part).replace("(0)", "")
        digits = re.sub(r"\D", "", part).lstrip("0")
        is_dummy = len(set(digits[-7:])) == 1 or digits in "01234567890" or re.search(r"\*|xx", part)
        if 6 <= len(digits) <= 15 and not is_dummy:
            found.add(digits)
    return tuple(sorted(found))
