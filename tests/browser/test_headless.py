from recommender.models import Read, Tally
from tests.browser.readers import recipe
from tests.site.planted import listed, reader

SESSION = """async (token) => {
  const api = recommender("/recommender/", token);
  const before = await api.list("site.article", { n: 3 });
  await api.seen(before);
  await api.clicked(before[0]);
  await api.read(before[0]);
  const feedback = await api.like(before[1]).catch((error) => error.message);
  return [before.map((entry) => Number(entry.id)), feedback];
}"""


def test_the_documented_client(visit, settings):
    settings.REST_FRAMEWORK = {"DEFAULT_AUTHENTICATION_CLASSES": ["tests.rest.tokens.Token"]}
    page, expected = visit(path="/accounts/login/"), listed(reader(1), 3)
    client = f"(token) => {{ {recipe('rest.md', 'js')}; return ({SESSION})(token) }}"
    shown, feedback = page.evaluate(client, "1")
    assert shown == expected and feedback["mine"]["like"] is True
    assert not set(shown[:2]) & set(listed(reader(1))) and Read.objects.get().item.pk == shown[0]
    assert list(Tally.objects.values_list("shown", "clicks")) == [(3, 1)]
    assert page.evaluate(client, None)[1] == "Log in to like or rate."
