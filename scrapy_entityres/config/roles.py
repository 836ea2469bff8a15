"""This table lists the roles. A role is what a field means, such as the title or the price, whatever it is called."""

from typing import Literal, NamedTuple

PICTURE = "$picture"
"""The field that holds the fingerprint of an item's picture. It is stored with the item, and never shown."""
PART = "$offer"
"""The field that says which of an item's several offers this copy of it holds."""
INHERITED = "$inherited"
"""The field that names the columns which a row of a table took from its parent row."""
SHARED = "$shared"
"""The field that names the large values which a store keeps once for all the offers of one item."""
HIDDEN = frozenset({PICTURE, PART, INHERITED, SHARED})


class Role(NamedTuple):
    """A role says under which field names a value is found, and how that value is read."""

    names: str
    """The usual names, best first, in lower case and without separators. A dot reaches into a nested field."""
    read_as: Literal["first", "joined", "paragraphs", "nested", "nested_list", "every", "price", "time"] = "first"
    """Which function of `records.values` reads the value. "first" takes the first text of a list."""
    of_offer: bool = False
    """Whether a survivor takes this field from the same offer as its price."""


# A new name for a role that `records.names` reads would rename the stored records that have such a field. The further
# names of products' fields are in records/shop_items/names.toml, and a store knows its records under both readings.
ROLES = {
    "id": Role("id", of_offer=True),
    "source": Role("source", of_offer=True),
    "title": Role("title name productname producttitle itemname itemtitle booktitle", "joined"),
    "price": Role(
        "saleprice currentprice finalprice specialprice price productprice offerprice regularprice",
        "price",
        of_offer=True,
    ),
    "sale_price": Role("", "price", of_offer=True),
    "regular_price": Role("", "price", of_offer=True),
    "member_price": Role("", "price", of_offer=True),
    "shipping": Role("", "price", of_offer=True),
    "tax_included": Role("", of_offer=True),
    "seller": Role("", of_offer=True),
    "branch": Role("", of_offer=True),
    "promotion": Role("", of_offer=True),
    "unit_price": Role("", "price", of_offer=True),
    "unit": Role("", of_offer=True),
    "currency": Role("currency pricecurrency currencycode currencyraw", of_offer=True),
    "url": Role("canonicalurl producturl url link productlink offers.url offer.url", of_offer=True),
    "brand": Role("brand brandname manufacturer"),
    "gtin": Role(
        "gtin gtin13 gtin12 gtin14 gtin8 ean ean13 ean8 upc isbn isbn13 isbn10 jan barcode offers.gtin13", "every"
    ),
    "mpn": Role("mpn manufacturerpartnumber partnumber modelnumber modelno"),
    "sku": Role("sku productid itemid offers.sku", of_offer=True),
    "size": Role("size"),
    "colour": Role("colour color"),
    "condition": Role("condition itemcondition offers.itemcondition offer.condition"),
    "multipack": Role("multipack"),
    "variant": Role("variant varianttitle variantname"),
    "availability": Role("availability instock stock stockstatus", of_offer=True),
    "description": Role("description productdescription", "joined"),
    "author": Role("author authors", "joined"),
    "format": Role("format bookformat binding"),
    # These four are read under their usual names only in the reference, by `records.reference`.
    "category": Role("", "joined"),
    "cost": Role("", "price"),
    "map": Role("", "price"),
    "competitor_urls": Role("", "paragraphs"),
    "seen_at": Role("seenat scrapedat crawledat metadata.datedownloaded", "time", of_offer=True),
    "company": Role("companyname company organization organisation businessname legalname 公司名称 企业名称 名称 姓名"),
    "address": Role("address streetaddress street addr address1 fulladdress 地址", "nested"),
    "phone": Role("phone telephone phonenumber phones tel mobile 电话 联系电话 手机", "nested_list"),
    "postcode": Role("postcode postalcode zip zipcode address.postalcode 邮编"),
    "city": Role("city town locality address.addresslocality address.city 城市"),
    "text": Role("text articlebody body content message msg line string 内容 正文", "paragraphs"),
    "image": Role("images.path image imagepath imagefile"),
}
