"""This module sends the digest through Apprise. An address holds a secret, so no message ever shows one."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from scrapy_entityres.errors import InputError, SettingError
from scrapy_entityres.reports.digest import Digest

if TYPE_CHECKING:
    from apprise import Apprise

# Chat services act on these even in plain text. A space without width after the sign keeps them as text.
_MENTION = re.compile(r"<(?=[!@#])|@(?=(?:everyone|here|channel|all|room)\b)", re.IGNORECASE)
_STATUS = re.compile(r"error=(\d{3})\b")


def recipients(addresses: Sequence[str]) -> dict[str, "Apprise"]:
    """Check the addresses before any work is done. Give each under a name that holds nothing secret."""
    if not addresses:
        return {}
    try:
        from apprise import Apprise
    except ImportError:
        raise SettingError("--notify needs Apprise: pip install 'scrapy-entityres[notify]'") from None
    found = {}
    for number, address in enumerate(addresses, 1):
        scheme = re.match(r"\w{1,12}(?=://)", address)
        name = f"--notify address {number}" + (f" ({scheme[0]})" if scheme else "")
        found[name] = Apprise()
        with _log_kept():
            if not found[name].add(address):
                raise InputError(f"{name}: Apprise can't use it. It takes ones such as mailto://, slack:// or json://.")
    return found


def send(digest: Digest, to: dict[str, "Apprise"]) -> None:
    """Try every recipient, and then raise an error if any delivery failed."""
    failures = []
    for name, recipient in to.items():
        with _log_kept() as messages:
            is_sent = recipient.notify(
                _MENTION.sub("\\g<0>\u200b", digest.text),
                digest.subject,
                "warning" if digest.has_problems else "info",
                body_format="text",
            )
        if not is_sent:
            status = _STATUS.search(" ".join(messages))
            cause = f"the server answered with status {status[1]}" if status else "no server accepted it"
            failures.append(f"{name}: the digest was not delivered, since {cause}.")
    if failures:
        raise InputError("\n".join(failures))


@contextmanager
def _log_kept() -> Iterator[list[str]]:
    """Keep the messages of Apprise and its HTTP client out of the log, since they may quote the address."""
    messages: list[str] = []

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    keeper = Keeper()
    loggers = {logger: logger.propagate for logger in map(logging.getLogger, ("apprise", "urllib3"))}
    for logger in loggers:
        logger.addHandler(keeper)
        logger.propagate = False
    try:
        yield messages
    finally:
        for logger, propagated in loggers.items():
            logger.removeHandler(keeper)
            logger.propagate = propagated
