import json
import os
import shutil
import subprocess

import pytest
from lxml import html

from tests.query.conftest import MARKUP

# Types into the filter box, and leaves what it sees in the page.
PROBE = """<script>
const seen = {title: document.title, wide: document.documentElement.scrollWidth > innerWidth};
for (const words of ["", "TAMOXIFEN 400004", "mesh:d016572", "nothing-like-this"]) {
  box.value = words;
  box.dispatchEvent(new Event("input"));
  seen[words] = [...document.querySelectorAll("article")].filter((card) => card.offsetHeight).length;
}
document.body.dataset.seen = JSON.stringify(seen);
</script>"""


@pytest.fixture(scope="module")
def page(dataset):
    return dataset.report()


def test_counts_and_top_entities_are_what_sql_gives(page, sql):
    tree = html.fromstring(page)
    for table in ("documents", "mentions"):
        assert (
            tree.get_element_by_id(f"count-{table}").text == f"{sql(f'SELECT count(*) FROM {table}')[0][0]:,}"
        )
    [(name, count)] = sql(
        "SELECT min(name), count(*) FROM doc_entities WHERE type = 'chemical' "
        "GROUP BY entity ORDER BY 2 DESC, entity LIMIT 1"
    )
    cells = tree.xpath("//section[@id='entities']//tr")[0].xpath("td")
    assert (cells[0].text_content(), cells[-1].text) == (name, str(count))
    assert tree.xpath("//*[@id='years']//span/@title")[0] == "2001: 1"
    assert "700007" not in tree.get_element_by_id("relations").text_content()


def test_the_page_is_self_contained_and_texts_stay_text(page, papers):
    tree = html.fromstring(page)
    assert not tree.xpath("//*[@src] | //link")
    assert all(link.startswith(("https://", "#")) for link in tree.xpath("//a/@href"))
    assert len(tree.xpath("//script")) == 1
    assert MARKUP.partition("\x1b")[0] in tree.text_content()
    assert "{{ 7 * 7 }}" in page
    assert str(papers.parent) not in page


def test_the_command(run, papers, tmp_path):
    output = tmp_path / "new" / "r.html"
    assert run("report", papers, "-o", output, "--documents", 2, "--title", "<Mine>").exit_code == 0
    tree = html.fromstring(output.read_bytes())
    assert (tree.findtext(".//h1"), len(tree.xpath("//article"))) == ("<Mine>", 2)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_filter_box_in_a_browser(page, dataset, tmp_path):
    (tmp_path / "r.html").write_text(page.replace("</body>", PROBE + "</body>"))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    command = [
        "chromium",
        *(
            f"--{flag}"
            for flag in (
                *flags.split(),
                "disable-component-update",
                "disable-sync",
                "dump-dom",
                "window-size=500,800",
            )
        ),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "r.html").as_uri(),
    ]
    shown = html.fromstring(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout)
    assert json.loads(shown.body.get("data-seen")) == {
        "title": "papers · Medlode",
        "wide": False,
        "": len(dataset),
        "TAMOXIFEN 400004": 1,
        "mesh:d016572": 3,
        "nothing-like-this": 0,
    }
