"""The errors that a user can mend."""


class EntityResError(Exception):
    """A wrong setting, unreadable input or an unusable store. The message says where, what, and what to do."""


class SettingError(EntityResError, ValueError):
    """A setting is unknown or invalid."""


class InputError(EntityResError, ValueError):
    """A file or an item can't be read, or the output can't be written."""


class StoreError(EntityResError):
    """The store can't be opened or written."""


class BadItem(InputError):
    """One item can't be taken. The others can."""


class MissingExtra(EntityResError):
    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(f"{purpose} needs the {extra} extra. In the project's folder: pip install '.[{extra}]'")
