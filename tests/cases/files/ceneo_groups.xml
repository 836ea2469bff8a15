<?xml version="1.0" encoding="utf-8"?>
<offers version="1"><group name="other">
<o id="1" url="https://shop.example/p/1" price="19.99" avail="1" stock="0"><name>Brenna kubek</name><attrs><a name="Producent">Brenna</a><a name="EAN">5901234123457</a></attrs></o>
<o id="2" url="https://shop.example/p/2" price="1299.00" avail="110"><name>Brenna ekspres</name></o>
</group></offers>
