"""Reading one of the page's files by name."""

from chrome_agent.errors import Failure
from chrome_agent.features.devtools.source_files import find_by_name, list_files, read_texts
from chrome_agent.features.devtools.source_resolver import PathChecker, SourceResolver
from chrome_agent.features.devtools.state import script_catalog
from chrome_agent.page.page import Page


async def read_loaded_file(page: Page, name: str, check_path: PathChecker) -> str:
    """The masked text of one served script or original file."""
    resolver = SourceResolver(page, check_path)
    async with script_catalog(page) as catalog:
        await resolver.load(loaded := catalog.scripts_with_url())
        texts = await read_texts(find_by_name(list_files(loaded, resolver), name), resolver, page.secrets)
    if not texts:
        raise Failure(
            "not_found", f"The source map names {name[:200]!r} but lacks its text.", "Name the served script."
        )
    # One HTML file may hold several inline scripts.
    return "\n".join(dict.fromkeys(text for _, text in texts))
