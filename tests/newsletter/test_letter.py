import re

import pytest

from recommender.models import Issue
from recommender.newsletter.rendering import Card
from recommender.registry import get_recommender
from tests.newsletter.letters import EVERYONE, run, send
from tests.site.models import Article


def test_on_the_wire_a_letter_has_both_parts_and_plain_one_click_headers(smtp, settings):
    settings.RECOMMENDER = {**settings.RECOMMENDER, "NEWSLETTER_FROM": "The Desk <desk@example.com>"}
    run("--send")
    message, raw = smtp.messages[0], smtp.raw[0].decode()
    assert [part.get_content_type() for part in message.iter_parts()] == ["text/plain", "text/html"]
    assert message["From"] == "The Desk <desk@example.com>"
    assert "\r\nList-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n" in raw
    [link] = re.findall(r"\r\nList-Unsubscribe: <(https://example.com/\S+)>\r\n", raw)
    text, html = (part.get_content() for part in message.iter_parts())
    assert link in text
    assert link in html
    assert all(url.startswith("https://example.com") for url in re.findall(r'href="(.*?)"', html))


@pytest.mark.parametrize(
    "title",
    [
        "Hi\r\nBcc: other@example.com\r\n\r\nbody",
        "Hi\x85Bcc: other@example.com\u2028X: y\x0b\x1c\x07",
        "=?utf-8?q?Hi=0ABcc=3A_other=40example=2Ecom?=",
        "長" * 5000,
    ],
    ids=["line breaks", "rarer breaks", "encoded word", "long"],
)
def test_no_title_can_add_a_header(smtp, title):
    Article.objects.update(title=title)
    run("--send")
    assert smtp.recipients == EVERYONE
    for message in smtp.messages:
        assert not {"bcc", "x"} & {name.lower() for name in message}
        assert str(message["Subject"]).isprintable()
        assert message.is_multipart()


def test_text_stays_text_in_both_parts():
    Article.objects.update(title="Q&A <b>bold</b>", body="<p>Tea &amp; cake</p><script>alert(1)</script>")
    Issue.objects.create(label="site.article", name="one", subject="Tom & <i>Jerry</i>", introduction="<img src=x>")
    letter = send()[0]
    assert letter.subject == "Tom & <i>Jerry</i>"
    assert "Q&A <b>bold</b>\n" in letter.body
    assert "Tea & cake\n" in letter.body
    assert "Q&amp;A &lt;b&gt;bold" in letter.html
    assert not re.search("<(b|i|img|script)[ >]", letter.html)


def test_a_site_overrides_the_templates_for_all_models_or_for_one(settings, tmp_path):
    folder = tmp_path / "recommender" / "newsletter"
    (folder / "site.article").mkdir(parents=True)
    (folder / "subject.txt").write_text("For {{ user.username }}\n")
    (folder / "site.article" / "letter.html").write_text(
        '{% extends "recommender/newsletter/letter.html" %}'
        "{% block entry %}[{{ entry.item.pk }} {{ entry.url }}]{% endblock %}"
    )
    settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [tmp_path]}]
    letter = send()[2]
    assert letter.subject == "For reader2"
    assert len(re.findall(r"\[(\d+) https://example.com/article/\1/\]", letter.html)) == 5


@pytest.mark.parametrize(("body", "ending"), [("salted, herring " * 20, " salted…"), ("魚" * 300, "魚…")])
def test_a_summary_ends_at_a_word(body, ending):
    summary = Card(
        get_recommender(Article), Article.objects.create(pk=900, title="Fish", body=body), "Fish", ""
    ).summary
    assert summary.endswith(ending) and 130 < len(summary) <= 160
