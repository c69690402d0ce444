"""What the readers' tests share: made-up MEDLINE XML, and reading bytes into rows."""

import io

from medlode.formats import read_records


def read(content, notify=None):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return [row for batch in read_records(stream, "input", notify) for row in batch.to_pylist()]


def texts(content):
    return [(row["doc_id"], row["title"], row["abstract"]) for row in read(content)]


def article(pmid=1, title="A title.", inside="", citation="", data=""):
    """`inside` goes into Article, `citation` into MedlineCitation, and `data` into PubmedData."""
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="1">{pmid}</PMID>'
        f"<Article><ArticleTitle>{title}</ArticleTitle>{inside}</Article>{citation}</MedlineCitation>"
        f"<PubmedData>{data}</PubmedData></PubmedArticle>"
    )


def article_set(*records, prolog='<?xml version="1.0" encoding="utf-8"?>\n'):
    return f"{prolog}<PubmedArticleSet>\n{''.join(records)}\n</PubmedArticleSet>\n"
