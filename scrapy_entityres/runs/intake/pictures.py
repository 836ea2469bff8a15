"""An item's picture is hashed when it arrives, since the file may be gone by the next resolve."""

from functools import lru_cache
from pathlib import Path

from scrapy_entityres.config import Config
from scrapy_entityres.text.fingerprints.pictures import Unreadable, fingerprint


class Pictures:
    """This finds the file behind an item's image path, and fingerprints it."""

    def __init__(self, config: Config) -> None:
        self._given = config.images
        self.folder = Path(config.images or ".")
        self._fingerprint = lru_cache(maxsize=1000)(fingerprint)

    def start_file(self, folder: Path) -> None:
        """Without ENTITYRES_IMAGES, a path in a file starts from that file's folder."""
        self.folder = Path(self._given or folder)

    def read(self, path: str) -> str:
        if "://" in path and not path.startswith("file://"):
            raise Unreadable("is an address, and nothing is fetched. Use Scrapy's ImagesPipeline")
        name = path.removeprefix("file://")
        try:
            is_here = self._given is None and not (self.folder / name).exists()
        except (OSError, ValueError):
            raise Unreadable("is not there") from None
        return self._fingerprint(Path(name) if is_here else self.folder / name)
