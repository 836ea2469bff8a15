import sys

from scrapy_entityres.cli import main

sys.exit(main())
