<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel><title>Example</title><link>https://shop.example</link>
<item><g:id>A1</g:id><g:title>Norvik Rain Jacket</g:title><g:link>https://shop.example/p/1</g:link><g:image_link>https://img.example/1.jpg</g:image_link>
<g:price>90.00 GBP</g:price><g:sale_price>63.00 GBP</g:sale_price><g:sale_price_effective_date>2020-02-24T13:00-0800/2090-02-28T15:30-0800</g:sale_price_effective_date>
<g:availability>in_stock</g:availability></item>
<item><g:id>A2</g:id><g:title>Norvik Fleece Hat</g:title><g:link>https://shop.example/p/2</g:link><g:image_link>https://img.example/2.jpg</g:image_link>
<g:price>18.00 GBP</g:price><g:availability>backorder</g:availability>
<g:shipping><g:country>GB</g:country><g:service>Standard</g:service><g:price>3.95 GBP</g:price></g:shipping>
<g:loyalty_program><g:program_label>club</g:program_label><g:price>15.00 GBP</g:price></g:loyalty_program></item>
</channel></rss>
