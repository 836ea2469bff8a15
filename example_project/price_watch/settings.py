BOT_NAME = "price_watch"
SPIDER_MODULES = ["price_watch.spiders"]

ITEM_PIPELINES = {
    "price_watch.pipelines.SeenAtPipeline": 100,
    "price_watch.pipelines.OwnDataPipeline": 200,
    "scrapy_entityres.EntityResolutionPipeline": 500,
}
ENTITYRES_STORE = "output/entities.db"
ENTITYRES_REFERENCE = "bazaar"  # This one plays your own shop.
ENTITYRES_COMPLETE = True
ENTITYRES_SURVIVORSHIP = {"title": ["most_trusted"]}
ENTITYRES_SOURCES = {"bazaar": {"trust": 1}}

# Where `python -m demo_shops` serves.
DEMO_SHOPS_URL = "http://127.0.0.1:8765"

LOG_LEVEL = "INFO"
COOKIES_ENABLED = False
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
