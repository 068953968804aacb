#!/usr/bin/env python3
"""Lists what a released commit's Rust API had and the checkout's has not, and fails if there is any.

Usage: tests/release/api.py [COMMIT]    (default: the last release)

The API is read from rustdoc's pages. cargo-semver-checks cannot follow a re-export from another
crate, and the `npcgrid` crate is nothing but those.
"""

import html
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAST_RELEASE = "c2e1f8c"
CRATES = ["npcgrid", "npcgrid_worker"]
# Methods, trait implementations and variants; fields; and whole constants and functions.
DECLARATION = re.compile(
    r'class="code-header">(.*?)</h[34]>'
    r'|id="(?:structfield|variant\.\w+\.field)\.\w+".*?<code>(.*?)</code>'
    r'|item-decl"><code>(pub (?:const|fn) .*?)</code>',
    re.DOTALL,
)


def declarations(page: Path) -> Iterator[str]:
    """What one page declares, less what a caller cannot depend on."""
    name = page.name.split(".")[1]
    own = page.read_text(encoding="utf-8").split('id="blanket-implementations"')[0]
    yield "exists" if "#[non_exhaustive]" in own else "exists, and is exhaustive"
    for groups in DECLARATION.findall(own):
        text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", "".join(groups))).split())
        text = re.sub(r",? ([)>])", r"\1", text.replace("( ", "("))
        text = re.sub(r"\bSelf\b(?!::)", name, text)
        if text.startswith("pub const ") and " fn " not in text:
            # A page shows a constant's value, and leaves out `'static`, only in its own crate.
            yield re.sub(r"'static | = .*|;$", "", text)
        elif " fn " in text:
            yield re.sub(r"(?<=[( ])(\w+|\[[\w, ]+\]|\w+ \{[^}]*\}): ", "", text)
        elif not text.startswith("fn "):  # A trait's methods follow from its `impl`.
            yield text


def api(checkout: Path) -> set[str]:
    target = ROOT / "target"
    # Both checkouts write here, and Cargo would take one's pages for the other's.
    shutil.rmtree(target / "doc", ignore_errors=True)
    doc = ["cargo", "doc", "--quiet", "--workspace", "--lib", "--no-deps", "--locked"]
    subprocess.run([*doc, "--target-dir", target], cwd=checkout, check=True)
    pages = [page for crate in CRATES for page in (target / "doc" / crate).glob("*.*.html")]
    return {f"{page.parent.name}/{page.stem}: {it}" for page in pages for it in declarations(page)}


def main(commit: str = LAST_RELEASE) -> int:
    with tempfile.TemporaryDirectory() as released:
        files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-xmC", released], input=files, check=True)
        promised = api(Path(released))
    gone = sorted(promised - api(ROOT))
    print(*gone, f"{len(gone)} of {len(promised)} declarations have changed or gone.", sep="\n")
    return 1 if gone or not promised else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) <= 2 else __doc__)
