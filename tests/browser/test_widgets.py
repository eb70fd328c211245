import pytest
from django.db.models import Sum
from playwright.sync_api import expect

from recommender import shortcuts
from recommender.models import AnonymousReads, Like, Rating, Read, Tally
from tests.browser.conftest import violations
from tests.browser.readers import button, is_pressed, log_in, saved, until, with_password
from tests.pages import site
from tests.site.planted import article, reader

SUBMIT = "**/widgets/submit/"


def likes():
    return [(like.item.pk, like.value) for like in Like.objects.for_user(reader(100))]


def ratings():
    return list(Rating.objects.values_list("value", flat=True))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"RECOMMENDER": {"DEFERRED": True}, "CSRF_COOKIE_HTTPONLY": True},
        {"RECOMMENDER": {"DEFERRED": True}, "CSRF_USE_SESSIONS": True},
    ],
    ids=["personal", "deferred", "token in the session"],
)
def test_log_in_like_rate_and_undo(visit, settings, options):
    for name, value in options.items():
        setattr(settings, name, value)
    page = visit()
    button(page, "Like").click()
    log_in(page, 100)
    before = Like.objects.for_item(article(0)).count()
    page.evaluate("window.isSamePage = true")
    for name, stored in [("Like", [(0, 1)]), ("Dislike", [(0, -1)]), ("Dislike", [])]:
        with saved(page):
            button(page, name).click()
        assert likes() == stored
        expect(button(page, "Like")).to_contain_text(str(before + (stored == [(0, 1)])))
    with saved(page):
        button(page, "4 out of 5").click()
    expect(page.get_by_text("4.0 from 1 rating")).to_be_visible()
    with saved(page):
        button(page, "4 out of 5").click()
    assert ratings() == [] and page.evaluate("window.isSamePage")


@pytest.mark.parametrize("deferred", [False, True])
def test_everything_works_without_javascript(visit, settings, deferred):
    settings.RECOMMENDER = {"DEFERRED": deferred}
    page = visit(java_script_enabled=False)
    button(page, "Like").click()
    log_in(page, 100)
    for name in ("Like", "3 out of 5"):
        button(page, name).click()
        if deferred:
            expect(page.get_by_text("choose once more")).to_be_visible()
            button(page, name).click()
        page.wait_for_url("**/article/0/*")
        if not deferred:
            is_pressed(page, name)
    assert likes() == [(0, 1)] and ratings() == [3]


def test_a_click_shows_at_once_and_rolls_back_with_a_message(visit):
    page, held = visit(100), []
    before = button(page, "Like").inner_text()
    page.route(SUBMIT, lambda route: held.append(route))
    button(page, "Like").click()
    is_pressed(page, "Like")
    assert button(page, "Like").inner_text() != before
    until(page, lambda: held).pop().abort()
    expect(page.get_by_role("alert")).to_contain_text("could not be saved")
    is_pressed(page, "Like", False)
    assert button(page, "Like").inner_text() == before and likes() == []
    page.unroute(SUBMIT)
    with saved(page):
        button(page, "Like").click()
    assert likes() == [(0, 1)] and not page.get_by_role("alert").count()


def test_of_quick_clicks_the_last_stands(visit):
    page = visit(100)
    with saved(page):
        page.evaluate("for (const n of [1, 5, 5, 2]) document.querySelector(`[data-value='${n}']`).click()")
    is_pressed(page, "2 out of 5")
    assert ratings() == [2]


def test_a_click_before_the_page_is_filled_is_kept(visit, settings):
    settings.RECOMMENDER = {"DEFERRED": True}
    page, held = visit(100, path=None), []
    page.route("**/widgets/fill/", lambda route: held.append(route))
    page.goto("/article/0/")
    with saved(page):
        button(page, "Like").click()
        until(page, lambda: held)[0].continue_()
    assert likes() == [(0, 1)] and len(held) == 1


@pytest.mark.parametrize("language, onward", [("en", "ArrowRight"), ("he", "ArrowLeft")])
def test_the_keyboard_does_it_all_and_keeps_its_place(visit, declare, language, onward):
    declare(rating_scale=(0.5, 5), rating_step=0.5)
    page = visit(100, f"/article/0/?language={language}")
    for keys in (["Tab", "Space"], ["Tab", "Tab", onward, onward, "Enter"], ["End", "Tab", "Tab", "Enter"]):
        with saved(page):
            for key in keys:
                page.keyboard.press(key)
    assert ratings() == [1.5] and sorted(value for _, value in likes()) == [-1, 1]
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    assert page.get_by_role("link").count() == 4
    with saved(page):
        page.keyboard.press("Enter")
    assert likes() == [(0, 1)] and page.get_by_role("link").count() == 5


def test_a_failed_dismissal_brings_the_entry_back(visit):
    page = visit(100)
    page.route(SUBMIT, lambda route: route.fulfill(status=502, body="Bad gateway"))
    button(page, "Not interested").first.click()
    expect(page.get_by_role("alert")).to_be_visible()
    assert page.get_by_role("link").count() == 5


def test_a_scale_too_long_for_stars_takes_a_number(visit, declare):
    declare(rating_scale=(0, 100))
    page = visit(100)
    with saved(page):
        page.get_by_role("spinbutton").fill("73")
        page.keyboard.press("Enter")
    assert ratings() == [73] and not violations(page)


def test_a_visitors_like_and_read_follow_them_through_the_login(visit, declare, settings):
    declare(allow_anonymous=True)
    settings.RECOMMENDER = {"DEFERRED": True}
    page = visit()
    with saved(page):
        button(page, "Like").click()
    until(page, Read.objects.exists)
    page.goto("/accounts/login/?next=/article/1/")
    log_in(page, 100)
    assert likes() == [(0, 1)] and Read.objects.for_user(reader(100)).filter(item_key__key="0").exists()


@pytest.mark.parametrize("is_known", [False, True])
def test_a_login_in_another_tab_loses_no_read_and_no_like(visit, settings, is_known):
    with_password(100)
    page = visit(100 if is_known else None, path=None)
    page.add_init_script("Object.defineProperty(document, 'visibilityState', { get: () => window.state ?? 'hidden' })")
    page.goto("/article/0/")

    def log_in_elsewhere():
        other = page.context.new_page()
        other.goto("/accounts/login/?next=/site.css")
        log_in(other, 100)

    log_in_elsewhere()
    page.evaluate("window.state = 'visible'; document.dispatchEvent(new Event('visibilitychange'))")
    assert until(page, Read.objects.for_user(reader(100)).first).item.pk == 0
    if is_known:
        log_in_elsewhere()
        with saved(page):
            button(page, "Like").click()
        assert likes() == [(0, 1)]


def test_what_htmx_inserts_is_filled_and_works(visit, settings):
    settings.INSTALLED_APPS = [*settings.INSTALLED_APPS, "django_htmx"]
    settings.PAGE = site.FRAME.replace(
        "BODY",
        """<meta name="htmx-config" content='{"includeIndicatorStyles": false}'>
        <script src="{% static 'django_htmx/htmx-2.min.js' %}"></script>
        <div hx-boost="true"><button hx-get="/fragment/7/" hx-swap="outerHTML">More</button></div>""",
    )
    shortcuts.like(reader(100), article(7))
    page = visit(100)
    button(page, "More").click()
    is_pressed(page, "Like")
    with saved(page):
        button(page, "Dislike").click()
    assert likes() == [(7, -1)] and until(page, Read.objects.first).item.pk == 7


def totals():
    return tuple(Tally.objects.aggregate(Sum("shown", default=0), Sum("clicks", default=0)).values())


def test_entries_count_once_in_view_and_a_visitor_gets_no_cookie(visit, settings):
    settings.PAGE = site.FRAME.replace("BODY", site.WIDGETS.replace("\n", "<br>" * 100))
    page = visit()
    until(page, AnonymousReads.objects.exists)
    page.wait_for_timeout(1500)
    assert totals() == (0, 0)
    page.get_by_role("link").last.scroll_into_view_if_needed()
    until(page, lambda: totals() == (5, 0))
    page.get_by_role("link").first.click()
    until(page, lambda: totals() == (5, 1))
    assert page.context.cookies() == []


def test_a_sites_own_markup_is_measured_too(visit, settings):
    own = '<p data-recommender-token="{{ pick.token }}"><a href="{{ pick.url }}">{{ pick.title }}</a></p>'
    loop = '{% recommendations "site.Article" n=2 as picks %}{% for pick in picks %}' + own + "{% endfor %}"
    settings.PAGE = site.FRAME.replace("BODY", loop)
    page = visit(100)
    assert until(page, lambda: totals() == (2, 0))


@pytest.mark.parametrize("scheme, language", [("light", "en"), ("dark", "de"), ("light", "ar")])
def test_axe_finds_nothing(visit, declare, scheme, language):
    declare(rating_scale=(0, 5), rating_step=0.5)
    shortcuts.like(reader(1), article(0))
    shortcuts.rate(reader(1), article(0), 3.5)
    page = visit(1, f"/article/0/?language={language}", color_scheme=scheme)
    with saved(page):
        page.locator("[name=dismiss]").first.click()
    assert not violations(page)
    page.goto("/recommender/widgets/submit/?widget=" + page.locator("[name=widget]").first.input_value())
    assert page.get_by_role("button").count() == 2 and not violations(page)
