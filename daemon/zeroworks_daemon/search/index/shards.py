"""Shards: small tantivy indexes of pieces, which are written once and never changed.

The pieces' text is in a plain file beside the index. Reading a piece from there is ten times as
quick as from tantivy's store, whose pages would also count as the daemon's memory.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

import tantivy

from ...system import durable
from . import recency
from .pieces import Piece, split_source
from .spellings import Spellings
from .tokens import IdentifierParts, normalized, spaced

BODY, TITLE, SPELLINGS = "body", "title", "spellings"
SOURCES_FILE = "sources"

_LEAST_WRITER_BYTES, _MOST_WRITER_BYTES = 15_000_000, 160_000_000
# A start and a size share one field, since each field that is read is opened in every segment.
_SIZES = 2**30


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in (BODY, TITLE):
        builder.add_text_field(field, tokenizer_name="whitespace")
    builder.add_text_field(SPELLINGS, tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("workspace", stored=True, tokenizer_name="raw", index_option="basic")
    for field in ("id", "session"):
        builder.add_integer_field(field, indexed=True, fast=True)
    builder.add_integer_field("time", fast=True)
    builder.add_unsigned_field("extent", fast=True)
    builder.add_boolean_field("is_title", fast=True)
    builder.add_float_field("recency", fast=True)
    return builder.build()


SCHEMA = _schema()


def write(folder: Path, pieces: Iterable[Piece], size: int) -> None:
    """`size` is about how many bytes of text there are."""
    folder.mkdir(mode=0o700)
    index = tantivy.Index(SCHEMA, str(folder))
    index.config_reader("manual")
    writer = index.writer(min(_LEAST_WRITER_BYTES + 4 * size, _MOST_WRITER_BYTES), 1)
    parts, spellings = IdentifierParts(), Spellings()
    try:
        with durable.new_file(folder / SOURCES_FILE) as sources:
            start = 0
            for piece in pieces:
                writer.add_document(_document(piece, start, parts, spellings))
                start += sources.write(piece.source)
        writer.commit()
    finally:
        writer.wait_merging_threads()


def read(folder: Path, wanted: set[int]) -> Iterator[Piece]:
    searcher = open_searcher(folder)
    hits = searcher.search(tantivy.Query.all_query(), searcher.num_docs or 1, count=False).hits
    addresses = [address for _, address in hits]
    fields = ("id", "session", "time", "is_title")
    columns = (values(searcher, field, addresses) for field in fields)
    with open(folder / SOURCES_FILE, "rb") as sources:
        for address, (start, size), id, session, time, is_title in zip(
            addresses, extents(searcher, addresses), *columns, strict=True
        ):
            if id in wanted:
                workspace = searcher.doc(address)["workspace"][0] if is_title else None
                yield Piece(id, session, time, os.pread(sources.fileno(), size, start), workspace)


def open_searcher(folder: Path) -> tantivy.Searcher:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")  # Otherwise a thread would poll the folder.
    return index.searcher()


def values(
    searcher: tantivy.Searcher, field: str, addresses: list[tantivy.DocAddress]
) -> list[int]:
    """Of a field that every piece has, and that holds a whole number or a bool."""
    return cast(list[int], searcher.fast_field_values(field, addresses) if addresses else [])


def extents(
    searcher: tantivy.Searcher, addresses: list[tantivy.DocAddress]
) -> list[tuple[int, int]]:
    """Where each piece starts in the file of sources, and its size."""
    return [divmod(each, _SIZES) for each in values(searcher, "extent", addresses)]


def _document(
    piece: Piece, start: int, parts: IdentifierParts, spellings: Spellings
) -> tantivy.Document:
    texts = [normalized(text.decode()) for text in split_source(piece.source)[1]]
    folded = [text.casefold() for text in texts]
    tokens = spaced(*folded) + parts.of(" ".join(texts))
    document = tantivy.Document()
    document.add_text(BODY if piece.workspace is None else TITLE, tokens)
    document.add_text(SPELLINGS, spellings.new_in(" ".join(folded)))
    if piece.workspace is not None:
        document.add_text("workspace", piece.workspace)
    document.add_boolean("is_title", piece.workspace is not None)
    document.add_integer("id", piece.id)
    document.add_integer("session", piece.session)
    document.add_integer("time", piece.time)
    document.add_unsigned("extent", start * _SIZES + len(piece.source))
    document.add_float("recency", recency.weight(piece.time))
    return document
