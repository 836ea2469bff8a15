<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE yml_catalog SYSTEM "shops.dtd">
<yml_catalog date="2026-05-04 10:00"><shop><name>Example</name><categories><category id="1">Кухня</category></categories><offers>
<offer id="9" type="vendor.model" available="false"><typePrefix>Чайник</typePrefix><vendor>Велмира</vendor><model>К-200</model>
<price from="true">2990</price><oldprice>3500</oldprice><currencyId>RUR</currencyId><categoryId>1</categoryId><delivery>true</delivery>
<delivery-options><option cost="300" days="1"/><option cost="150" days="3"/></delivery-options><param name="Цвет">белый</param></offer>
</offers><promos><promo id="1"><purchase><product offer-id="9"/></purchase></promo></promos></shop></yml_catalog>
