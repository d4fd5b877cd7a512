"""Records to records, as generators with no I/O. A stage passes `idle` records on."""
