"""What a document says about each kind of record, whether it is written as Markdown or as HTML."""
