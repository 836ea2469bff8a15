"""This module finds the amounts in a price's text, and labels each: today's price, a former one, shipping or other."""

import re
from dataclasses import dataclass
from decimal import Decimal

from scrapy_entityres.products import vocabulary
from scrapy_entityres.products.pricing.measures import ONE_PIECE, Quantity, quantity_at_start
from scrapy_entityres.products.pricing.price_patterns import price_patterns
from scrapy_entityres.products.pricing.price_text import GROSS, NET, PAST_LOW
from scrapy_entityres.products.pricing.stock import stock_of
from scrapy_entityres.text.amounts import usual_amount

_TAX = re.compile(f"[{GROSS}{NET}]")
_PAYABLE = ("plain", "current", "each")
_MINOR_SIGNS = {"p": "£", "¢": "$", "c": ""}


@dataclass
class Mention:
    """This is one amount in a text, with the text between it and its neighbours."""

    digits: str
    signs: list[str]
    before: str
    after: str
    head: str
    tail: str
    """These two are all the text before it, and all the text after it."""
    role: str = "plain"
    """One of plain, current, each, unit, regular, former, member, shipping, multibuy and other."""
    per: Quantity | None = None
    """The quantity that it is the price of, if the text names one."""
    kind: str = "exact"
    is_minor: bool = False
    """Whether it counts cents or pence."""
    tax_included: bool | None = None


def find_amounts(text: str) -> list[re.Match[str]]:
    """Find each number with any signs beside it."""
    patterns = price_patterns()
    # Where the first sign stands before its amount, a sign between two amounts belongs to the second.
    first = next((each for each in patterns["money"].finditer(text) if each["lead"] or each["trail"]), None)
    is_in_front = first and (first["lead"] or patterns["sign_in_front"].match(text, first.end("digits")))
    return list(patterns["signed_money" if is_in_front else "money"].finditer(text))


def find_mentions(text: str) -> list[Mention]:
    """Give the amounts of money in a text that `prepared` has rewritten."""
    patterns = price_patterns()
    matches = find_amounts(text)
    starts = [match.start() for match in matches] + [len(text)]
    mentions: list[Mention] = []
    for place, match in enumerate(matches):
        before = text[matches[place - 1].end() if place else 0 : match.start()]
        signs = [sign for sign in (match["lead"], match["trail"], match["code"], match["first"]) if sign]
        after = text[match.end() : starts[place + 1]]
        mention = Mention(match["digits"], signs, before, after, text[: match.start()], text[match.end() :])
        if match["minor"]:
            mention.is_minor, mention.signs = True, [_MINOR_SIGNS.get(match["minor"].strip(), "€")]
        _label(mention, mentions[-1] if mentions else None, is_last=place == len(matches) - 1)
        mentions.append(mention)
    signed = any(mention.signs for mention in mentions)
    mentions = [mention for mention in mentions if mention.signs or _is_bare_price(mention, signed)]
    _label_unit_prices(mentions)
    _label_bulk_prices(mentions, len(patterns["bulk"].findall(text)))
    _label_piece_prices(mentions)
    _label_tax(mentions)
    return mentions


def has_unknown_label(mention: Mention, highest: Decimal, amount: Decimal) -> bool:
    """Tell whether unknown words may make an amount, after a higher one, a saving or a price for some buyers only."""
    patterns = price_patterns()
    before, after = (patterns["labels"].sub("", text) for text in (mention.before, mention.after))
    # "£2.50 £1.25 each" may be a pack of two, or half the price.
    may_be_one_piece = patterns["piece"].match(mention.after) and _is_pack(highest, amount)
    is_far_below = 2 * amount < highest and re.match(r" ?[^\W\d]", after)
    return bool(re.search(r"[^\W\d]", before) or may_be_one_piece or is_far_below or _is_unknown(mention.after))


def _is_unknown(after: str) -> bool:
    """Tell whether an amount is followed by words other than the usual ones on a sale, stock or shipping."""
    words = after.lstrip(" (*")
    is_known = price_patterns()["harmless"].match(words) or _is_free(words)
    return words[:1].isalpha() and not is_known and not stock_of({"availability": words}, vocabulary.load(()))


def may_be_conditional(mention: Mention) -> bool:
    """Tell whether the words after an amount may limit it to some buyers, as "when you buy 12" does."""
    return bool(price_patterns()["provided"].match(mention.after)) and _is_unknown(mention.after)


def _is_bare_price(mention: Mention, others_have_signs: bool) -> bool:
    """Tell whether a number with no sign is money, and not a count, a rating or a delivery time."""
    patterns, has_cents = price_patterns(), bool(re.search(r"[.,]\d\d$", mention.digits))
    if patterns["measure"].match(mention.after):
        return False
    if others_have_signs:
        return has_cents and (
            mention.role in ("current", "regular", "former") or bool(_TAX.match(mention.after.strip()))
        )
    is_for_measure = patterns["per_measure"].match(mention.tail) and not mention.head
    return (
        has_cents
        or bool(is_for_measure)
        or not re.search(r"[^\W\d]", patterns["labels"].sub("", mention.before + " " + mention.after))
    )


def _label(mention: Mention, previous: Mention | None, is_last: bool) -> None:
    patterns = price_patterns()
    before, after = _TAX.sub("", mention.before), _TAX.sub("", mention.after)
    if previous and _label_by_neighbour(previous, mention, before):
        return
    if previous and (condition := patterns["condition"].match(before)):
        before = before[condition.end() :]
    if previous and (taken := patterns["after"].match(before)):
        before = before[taken.end() :] if previous.role == taken.lastgroup else before
    labels = [match.lastgroup or "" for match in patterns["before"].finditer(before)]
    if (previous and previous.role == "shipping") or _is_free(before):
        labels = [label for label in labels if label != "shipping"]
    trailing = patterns["after"].match(after)
    trailing_role = trailing.lastgroup if trailing else None
    if "from" in labels or trailing_role == "from":
        mention.kind = "from"
    stated = [label for label in labels if label != "from"][-1:]
    is_added = previous is not None and bool(patterns["added"].fullmatch(before))
    is_closing = previous is not None and is_last
    if patterns["shipping"].match(after) and (is_added or (is_closing and not stated and not _is_free(after))):
        mention.role = "shipping"
    elif (
        (previous and patterns["not_today"].search(before))
        or PAST_LOW in before
        or (is_closing and PAST_LOW in after)
        or trailing_role == "other"
        or patterns["condition"].match(after)
    ):
        mention.role = "other"
    elif trailing_role == "current" or (trailing_role == "former" and is_last):
        mention.role = "former" if stated == ["former"] else trailing_role
    elif _is_free(before) and patterns["threshold"].search(before):
        mention.role = "other"
    elif stated:
        mention.role = stated[0]
    elif is_closing and patterns["member"].match(after):
        mention.role = "member"
    elif before.endswith("-") or is_added:
        mention.role = "other"
    elif patterns["per_piece"].match(after):
        mention.role = "each"


def _label_by_neighbour(previous: Mention, mention: Mention, between: str) -> bool:
    """Label two amounts that make one phrase, such as a range or "2 for £5", and tell whether they do."""
    patterns = price_patterns()
    if patterns["range"].fullmatch(between):
        if previous.role in ("plain", "current", "regular", "former") and _size(previous) <= _size(mention):
            previous.kind, previous.signs = "range", previous.signs or mention.signs
            mention.role = "other"
            return True
    elif not previous.signs and previous.digits.isdigit() and (count := patterns["count"].fullmatch(between)):
        mention.role, previous.role = "multibuy" if count["multibuy"] else "other", "other"
        return True
    return False


def _size(mention: Mention) -> Decimal:
    """Give an amount in whole units, to compare it with the text's others."""
    return usual_amount(mention.digits) / (100 if mention.is_minor else 1)


def _is_pack(whole: Decimal, piece: Decimal) -> bool:
    """Tell whether one amount is a multiple of another, as far as rounding lets that be seen."""
    count = round(whole / piece) if piece else 0
    return count > 1 and abs(whole / count - piece) < (1 if piece % 1 == 0 and piece >= 20 else Decimal("0.011"))


def _label_unit_prices(mentions: list[Mention]) -> None:
    """An amount for a measure is no price of the goods. Nor is one in brackets for any unit, beside another amount."""
    patterns = price_patterns()
    for place, mention in enumerate(mentions):
        after = _TAX.sub("", mention.after)
        mention.per = _per(mention)
        is_for_measure = (
            (mention.per and mention.per != ONE_PIECE)
            or patterns["per_measure"].match(_TAX.sub("", mention.tail))
            or patterns["measure_equals"].search(_TAX.sub("", mention.before))
        )
        is_for_any_unit = mention.per or patterns["per_word"].match(after) or _unit_before(mention)
        if is_for_measure or (is_for_any_unit and place and _is_in_brackets(mention)):
            mention.role = "unit" if mention.role in (*_PAYABLE, "regular", "unit") else "other"
            if place and mentions[place - 1].kind == "range":
                mentions[place - 1].role = "other"
        elif is_for_any_unit and mention.role == "plain" and patterns["per"].match(after):
            mention.role = "each"


def _per(mention: Mention) -> Quantity | None:
    patterns = price_patterns()
    tail = _TAX.sub("", mention.tail[:60]).replace("  ", " ")
    if (per := patterns["per_known"].match(tail)) and (quantity := quantity_at_start(tail[per.end() :])):
        return quantity
    if patterns["piece"].match(tail):
        return ONE_PIECE
    if label := patterns["unit_label"].search(mention.before):
        return Quantity(Decimal(1), label.lastgroup or "")
    return quantity_at_start(_unit_before(mention))


def _unit_before(mention: Mention) -> str:
    """Give the quantity that leads up to an amount, as in "1 kg = 4,98 €", or ""."""
    head = mention.head[-60:]
    found = price_patterns()["unit_before"].search(head)
    # In "2,49 € per kg 1,20 €" the unit belongs to the first amount.
    if not found or (found["per"] and price_patterns()["ends_in_amount"].search(head[: found.start()])):
        return ""
    return found[found.lastgroup or 0]


def _is_in_brackets(mention: Mention) -> bool:
    return max(map(mention.head.rfind, "([")) > max(map(mention.head.rfind, ")]"))


def _label_piece_prices(mentions: list[Mention]) -> None:
    """A higher amount beside the price of a piece is a pack's price if it is a multiple, and else a struck one."""
    plain = [_size(mention) for mention in mentions if mention.role == "plain"]
    for mention in mentions:
        is_lower = mention.role == "each" and plain and _size(mention) < min(plain)
        if is_lower and not any(_is_pack(whole, _size(mention)) for whole in plain):
            mention.role = "plain"


def _label_bulk_prices(mentions: list[Mention], count: int) -> None:
    """Each label such as "from 10 pieces" is meant for one of the lowest amounts, whichever side it stands on."""
    if not count:
        return
    patterns = price_patterns()
    payable = sorted((mention for mention in mentions if mention.role in _PAYABLE), key=_size)
    labelled = payable[:-1][:count]
    # An only amount may also be the price of one, before words such as "buy 2 and save".
    if len(payable) == 1 and (
        patterns["bulk_after"].match(_TAX.sub("", payable[0].tail)) or patterns["bulk_before"].search(payable[0].head)
    ):
        labelled = payable
    for mention in labelled:
        mention.role = "multibuy"


def _is_free(text: str) -> bool:
    return bool(price_patterns()["free_shipping"].search(text))


def _label_tax(mentions: list[Mention]) -> None:
    """A label between two amounts belongs to the first, unless it ends in a colon or the labels stand in front."""
    if not mentions:
        return
    in_front = bool(_TAX.search(mentions[0].before))
    for place, mention in enumerate(mentions):
        has_colon = re.search(f"([{GROSS}{NET}])[ )]*:[ ]*$", mention.before)
        opens = re.search(f"\\( ?([{GROSS}{NET}]) ?$", mention.before)
        after = mention.after
        if place < len(mentions) - 1:
            after = re.sub(f"[{GROSS}{NET}][ )]*: *$|\\( ?[{GROSS}{NET}] ?$", "", after)
        leading = has_colon or opens or (in_front and re.search(f"([{GROSS}{NET}])[^{GROSS}{NET}]*$", mention.before))
        trailing = _TAX.search(after)
        if label := (leading and leading[1]) or (trailing and trailing[0]):
            mention.tax_included = label == GROSS
