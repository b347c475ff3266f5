"""A small shop, minified by esbuild, whose lines are known."""

import subprocess
from pathlib import Path

ESBUILD = Path(__file__).parent.parent / "libraries" / "node_modules" / ".bin" / "esbuild"
CART = """\
// Prices are in cents.
export function subtotal(prices: number[]): number {
  let sum = 0;
  for (const price of prices) {
    sum += price;
  }
  return sum;
}

export function refuse(): never {
  throw new Error("out of stock");
}

export function grind(ms: number): number {
  let mixed = 0;
  for (const end = Date.now() + ms; Date.now() < end; )
    for (let n = 0; n < 1e6; n++) mixed = (mixed * 31 + n) % 1009;
  return mixed;
}
"""
MAIN = """\
import { grind, refuse, subtotal } from "./cart";
const on = (id: string, run: () => void) => document.getElementById(id)!.addEventListener("click", run);
on("add", function showTotal() {
  const total = subtotal([100, 250]);
  setTimeout(() => {}, 0);
  document.querySelector("p")!.textContent = `Total ${total}`;
});
on("fail", () => refuse());
on("reject", async () => { await null; refuse(); });
on("grind", () => setTimeout(() => (document.title = `${grind(400)}`)));
"""
HTML = "".join(f"<button id={id}>{id}</button>" for id in ("add", "fail", "reject", "grind")) + "<p>Empty</p>"


def build(folder, *flags):
    """Writes src/ and dist/ under `folder`, and gives dist/."""
    assert ESBUILD.exists(), "run scripts/test, which installs esbuild"
    (folder / "src").mkdir()
    (folder / "src/cart.ts").write_text(CART)
    (folder / "src/main.ts").write_text(MAIN)
    command = [
        ESBUILD,
        "src/main.ts",
        "--bundle",
        "--outfile=dist/app.js",
        *(flags or ("--minify", "--sourcemap")),
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "dist"


def serve(site, dist, root="/dist"):
    """The URL of the shop's page."""
    for file in dist.iterdir():
        site.file(file.read_bytes(), "text/javascript", f"{root}/{file.name}")
    return site.origin + site.page(f"{HTML}<script src={root}/app.js></script>")


def at(place):
    return place["file"], place["line"]
