import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

import indexer
from indexer.commands import options
from indexer.commands.terminal import say, show_hits
from indexer.exports.tables import json_line
from indexer.search.query import Query


def search(
    context: Context,
    query: Annotated[
        list[str] | None, Argument(metavar="QUERY", help="A word, a phrase or part of a word. It has no syntax.")
    ] = None,
    db: options.Db = options.DEFAULT_DB,
    exact: Annotated[bool, Option("--exact", help="Leave near matches out.")] = False,
    all_words: Annotated[
        bool, Option("--all", help="Find the query's words on screen together, in any order.")
    ] = False,
    any_of: Annotated[Path | None, Option(metavar="FILE", help="Search for every entry of this list.")] = None,
    limit: Annotated[int, Option(metavar="N", help="The most hits to show.")] = 20,
    json: options.Json = False,
    source: options.Source = None,
    start: options.Start = None,
    end: options.End = None,
    since: options.Since = None,
    until: options.Until = None,
    min_confidence: options.MinConfidence = None,
    near: options.Near = None,
    within: options.Within = None,
    bbox: options.Bbox = None,
) -> None:
    """Search the index. Exits with 0 if there are hits, 1 if there are none, and 2 on an error."""
    if not query and not any_of:
        raise indexer.InputError("Give something to search for, or --any-of FILE.")
    text = " ".join(query or ())
    hits = indexer.Index(db).search(text, limit, exact, all_words=all_words, any_of=any_of, **options.filters(context))
    if not hits:
        say("No hits." if any_of or Query(text).term else "No hits: the query has no letters or digits.")
        raise Exit(1)
    if json:
        sys.stdout.writelines(json_line(hit.to_json()) for hit in hits)
    else:
        show_hits(hits)
    if hits.more:
        say(f"There are more than these {len(hits)} hits. Raise --limit to see them.")
