"""This module takes records out of every table that names them by number."""

from collections.abc import Collection, Mapping

from scrapy_entityres.stores.database import Database


def remove_records(db: Database, records: Collection[int], heirs: Mapping[str, str]) -> None:
    """Remove records, within the caller's transaction. Their decisions are left to the caller.

    An entity that loses its last member is gone, unless `heirs` names another that its ID is an alias of from now on.
    """
    numbers, gone = list(records), set(records)
    entities = set(db.column("SELECT DISTINCT entity FROM records WHERE number IN ?", numbers)) - {None}
    for table in ("observations", "touched", "former_names"):
        db.rows(f"DELETE FROM {table} WHERE record IN ?", numbers)
    db.rows("DELETE FROM judgements WHERE left_record IN ? OR right_record IN ?", numbers, numbers)
    db.rows("DELETE FROM records WHERE number IN ?", numbers)
    holes = db.value("SELECT coalesce(max(number), 0) - count(*) FROM records")
    db.replace("state", "name, value", [("unused_numbers", str(holes))])
    if not entities:  # None of them was ever resolved.
        return
    db.rows("DELETE FROM ledger WHERE record IN ?", numbers)
    pairs = [pair for pair in db.column("SELECT pair FROM doubts") if pair >> 32 in gone or pair & 0xFFFFFFFF in gone]
    db.rows("DELETE FROM doubts WHERE pair IN ?", pairs)
    sizes = dict(db.rows("SELECT entity, count(*) FROM records WHERE entity IN ? GROUP BY entity", list(entities)))
    alone = [entity for entity, size in sizes.items() if size == 1]
    db.rows("UPDATE records SET matched_by = NULL, confidence = 1 WHERE entity IN ?", alone)
    emptied = entities - sizes.keys()
    aliases = db.rows("SELECT alias, entity FROM aliases WHERE entity IN ?", list(emptied))
    db.rows("DELETE FROM aliases WHERE entity IN ?", list(emptied))
    retired = [*aliases, *((entity, entity) for entity in emptied)]
    db.replace("aliases", "alias, entity", [(alias, heirs[entity]) for alias, entity in retired if entity in heirs])
