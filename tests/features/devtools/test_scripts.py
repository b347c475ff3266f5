import json
import zipfile
from pathlib import Path

from tests.support import bundles
from tests.support.bundles import at


def hits(agent, pattern, **keys):
    return [at(each) for each in agent.scripts(action="search", pattern=pattern, **keys)["hits"]]


def test_only_the_pages_scripts_are_listed(agent, site, shop):
    agent.goto(url=shop)
    agent.click(selector="#add")
    agent.js("({})")
    (script,) = agent.scripts(action="list")["scripts"]
    assert (script["url"], script["sources"]) == (
        f"{site.origin}/dist/app.js",
        ["src/cart.ts", "src/main.ts"],
    )
    assert hits(agent, "ledgers") == []
    agent.open("<p>No scripts</p>")
    assert agent.scripts(action="list")["scripts"] == []


def test_a_hit_names_the_original_line(agent, shop):
    agent.goto(url=shop)
    assert hits(agent, "out of stock") == [("src/cart.ts", 11)]
    assert hits(agent, "PRICES ARE", ignore_case=True) == [("src/cart.ts", 1)]
    assert hits(agent, r"^export function (sub|gr)", regex=True) == [("src/cart.ts", 2), ("src/cart.ts", 14)]
    cut = agent.scripts(action="search", pattern="export", limit=1)
    assert (len(cut["hits"]), cut["count"], len(json.loads(Path(cut["path"]).read_text()))) == (1, 3, 3)
    agent.refused("scripts", "bad_request", action="search", pattern="(", regex=True)


def test_an_inline_map_without_its_sources_still_places_a_hit(agent, site, tmp_path):
    dist = bundles.build(tmp_path, "--minify", "--sourcemap=inline", "--sources-content=false")
    agent.goto(url=bundles.serve(site, dist, "/bare"))
    assert hits(agent, "out of stock") == [("src/cart.ts", 11)]
    agent.refused("scripts", "not_found", action="save", pattern="cart.ts")


def test_a_map_beside_a_local_file(agent, tmp_path):
    bundles.build(tmp_path)
    (tmp_path / "index.html").write_text(f"{bundles.HTML}<script src=dist/app.js></script>")
    agent.goto(url=(tmp_path / "index.html").as_uri())
    assert hits(agent, "out of stock") == [(f"{tmp_path}/src/cart.ts", 11)]


def test_inline_scripts_and_cross_site_frames_are_searched(agent, site):
    inner = site.page("\n<script>function inner() { return 'needle' }</script>")
    url = agent.open(
        f"\n\n<script>\nfunction outer() {{ return 'needle' }}</script><iframe src=$OTHER{inner}></iframe>"
    )["url"]
    assert sorted(hits(agent, "needle")) == [(url, 4), (site.other + inner, 2)]


def test_a_map_that_cannot_be_used_is_told(agent, site):
    maps = {
        "/m?status=404": "HTTP 404",
        "/m?body=[1]": "not a valid",
        f"{site.other}/elsewhere.map": "neither",
    }
    agent.open(
        "".join(
            f"<script>function f{n}() {{}}\n//# sourceMappingURL={url}\n</script>"
            for n, url in enumerate(maps)
        )
    )
    warnings = " ".join(agent.scripts(action="list")["warnings"])
    assert all(problem in warnings for problem in maps.values())
    assert not any("elsewhere" in each["path"] for each in site.seen)


def test_saving_one_file_or_all(agent, shop):
    agent.goto(url=shop)
    path = Path(agent.scripts(action="save", pattern="cart.ts")["path"])
    assert (path.read_text(), path.suffix, path.stat().st_mode & 0o777) == (bundles.CART, ".ts", 0o600)
    with zipfile.ZipFile(agent.scripts(action="save")["path"]) as zipped:
        assert zipped.read("original/src/main.ts").decode() == bundles.MAIN
        assert len(zipped.namelist()) == 3
    assert "cart.ts" in agent.refused("scripts", "not_found", action="save", pattern="kart.ts")["hint"]


def test_an_uncaught_error_names_the_original_line(agent, shop):
    agent.goto(url=shop)
    for button in ("#fail", "#reject"):
        assert [at(each) for each in agent.click(selector=button)["errors_at"]] == [("src/cart.ts", 11)]
    assert [at(each["original"]) for each in agent.console(level="error")["messages"]] == [
        ("src/cart.ts", 11)
    ] * 2
    assert "errors_at" not in agent.click(selector="#add")


def test_under_origin_rules_a_map_is_not_followed_to_a_refused_origin(home, site, shop):
    agent = home.pipe(site, "--allow-origin", site.origin)
    agent.goto(url=shop)
    assert hits(agent, "out of stock") == [("src/cart.ts", 11)]
    agent.open("<script>function f() {}\n//# sourceMappingURL=/m?to=$OTHER/refused.map\n</script>")
    assert "could not be used" in agent.scripts(action="list")["warnings"][0]
    assert not any(each["path"] == "/refused.map" for each in site.seen)
