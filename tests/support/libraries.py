"""Pages made with real libraries, which scripts/test bundles from tests/libraries."""

from pathlib import Path

DIST = Path(__file__).parent.parent / "libraries" / "dist"
# The libraries write styles at run time; scripts are what the tracker could be tripped by.
STRICT = {"Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:"}


def library_url(site, name, *, strict=False):
    assert DIST.is_dir(), "run scripts/test, which bundles the libraries"
    script = site.file(
        (DIST / f"{name}.js").read_bytes(), "text/javascript; charset=utf-8", f"/lib/{name}.js"
    )
    sheet = DIST / f"{name}.css"
    link = (
        f"<link rel=stylesheet href={site.file(sheet.read_bytes(), 'text/css', f'/lib/{name}.css')}>"
        if sheet.exists()
        else ""
    )
    return site.origin + site.page(
        f"{link}<div id=root></div><script src={script}></script>", headers=STRICT if strict else None
    )
