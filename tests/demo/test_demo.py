"""The demo as a new user meets it: set up by its own command, and seen over HTTP."""

import gzip
import re
import socket
import subprocess
import sys

import pytest
import requests

from tests.demo.serving import demo_environment, served_demo
from tests.services import ROOT, free_port

INTERESTS = {
    "amara": {"Food", "Garden"},
    "jonas": {"Science", "Technology"},
    "mei": {"Travel", "Sport"},
    "rafael": {"Culture", "Cities"},
}
ITEMS = """item,title,body,tags,published
-9000000000000000001,<b>Bold</b> claims,<p>Fish &amp; chips</p>,news|food,2016-03-01T10:00:00Z
a/b,"Two, words",,,
"""
FEEDBACK = """user,item,kind,value,time
x,-9000000000000000001,like,,2016-03-02T10:00:00Z
y,a/b,rating,4,
y,unlisted,read,,2016-03-03T10:00:00Z
"""


class Browser(requests.Session):
    def __init__(self, demo):
        super().__init__()
        self.base, self.trust_env = demo.url, False

    def page(self, path):
        answer = self.get(self.base + path)
        assert answer.status_code == 200, answer.text
        return answer.text

    def submit(self, path, **fields):
        self.page("/")
        return self.post(self.base + path, {"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields})

    def dashboard(self):
        return self.submit(
            "/accounts/login/", username="editor", password="demo", next="/admin/recommender/dashboard/"
        ).text


def manage(folder, *arguments, **variables):
    command, environment = [sys.executable, "manage.py", *arguments], demo_environment(folder, **variables)
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def data_folder(folder, **tables):
    for name, text in tables.items():
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    return str(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def demo(folder):
    with served_demo(folder) as process:
        yield process


@pytest.fixture
def browser(demo):
    with Browser(demo) as session:
        yield session


def test_it_prints_where_to_go_and_how_to_log_in(demo):
    assert f"{demo.url}/" in demo.output()
    assert ", ".join(INTERESTS) in demo.output()


@pytest.mark.parametrize("name", INTERESTS)
def test_one_click_gives_a_reader_their_own_list(browser, name):
    page = browser.submit("/switch/", reader=name).text
    sections = re.findall(r'class="kicker">(\w+)<', page)
    assert len(sections) == 8
    assert sum(section in INTERESTS[name] for section in sections) >= 6
    assert "model-written" in page
    assert "Picked for" not in browser.submit("/switch/", reader="").text


def test_only_a_persona_can_be_switched_to(browser):
    assert browser.submit("/switch/", reader="editor").status_code == 404
    assert browser.submit("/switch/", reader="reader-1").status_code == 404
    assert browser.get(f"{browser.base}/switch/?reader=amara").status_code == 405
    assert browser.post(f"{browser.base}/switch/", {"reader": "amara"}).status_code == 403
    assert "Picked for" not in browser.page("/")


def test_switching_stays_on_this_machine_and_this_site(demo, folder):
    code = """
from django.test import Client
for address, target in ("127.0.0.1", "/letter/"), ("127.0.0.1", "//example.com/"), ("192.0.2.1", "/"):
    answer = Client(SERVER_NAME="localhost", REMOTE_ADDR=address).post("/switch/", {"reader": "mei", "next": target})
    print(answer.get("Location", answer.status_code))
"""
    assert manage(folder, "shell", "--verbosity=0", "--command", code).stdout.split() == ["/letter/", "/", "403"]


def test_every_tag_is_shown(browser):
    shown = set(re.findall(r'data-recommender="(\w+)"', browser.page("/articles/1/")))
    assert shown == {"recommendations", "similar_items", "like_buttons", "rating_stars", "track_read"}


def test_a_section_sorts_by_rating(browser):
    means = re.findall(r"Rated ([\d.]+) by", browser.page("/sections/1/?order=best+rated"))
    assert len(means) == 15
    assert means == sorted(means, reverse=True)


def test_the_cached_page_is_the_same_for_everyone(browser):
    first = browser.page("/cached/")
    assert not browser.cookies
    browser.submit("/switch/", reader="amara")
    assert browser.page("/cached/") == first


def test_a_reader_sees_their_letter(browser):
    assert "Choose a reader" in browser.page("/letter/")
    page = browser.submit("/switch/", reader="jonas", next="/letter/").text
    assert "jonas@example.com" in page
    assert f"{browser.base}/articles/" in page


def test_the_dashboard_has_results_and_says_that_they_are_simulated(browser):
    page = browser.dashboard()
    for words in "model-written", "made of simulated clicks", "NDCG", "“newest” is clicked":
        assert words in page


def test_a_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", port := free_port())):
        done = manage(tmp_path, "demo", DEMO_PORT=str(port))
    assert done.returncode == 1
    assert f"Cannot serve on port {port}" in done.stderr


def test_the_schedule_names_real_tasks_and_the_migration_is_current(tmp_path):
    code = """
from django.core.management import call_command
from site_demo import celery_app as app
call_command("makemigrations", "magazine", check=True, verbosity=0)
app.loader.import_default_modules()
print(*(app.tasks[entry["task"]].name for entry in app.conf.beat_schedule.values()))
"""
    done = manage(tmp_path, "shell", "--verbosity=0", "--command", code)
    assert done.stdout.split() == ["recommender.tasks.rebuild", "recommender.tasks.evaluate"], done.stderr


def test_a_folder_is_loaded_whole_and_once(tmp_path):
    bad = manage(
        tmp_path, "demo", "--no-serve", DEMO_DATA=data_folder(tmp_path, feedback=FEEDBACK + "z,a/b,rating,9,\n")
    )
    assert bad.returncode == 1
    assert "line 5" in bad.stderr.lower()
    data = data_folder(tmp_path, items=ITEMS, feedback=FEEDBACK)
    assert "Imported 1 like, 1 rating, 1 read" in manage(tmp_path, "demo", "--no-serve", DEMO_DATA=data).stdout
    with served_demo(tmp_path, DEMO_DATA=data) as second_run, Browser(second_run) as browser:
        assert "Imported" not in second_run.output()
        home, first, dashboard = browser.page("/"), browser.page("/articles/1/"), browser.dashboard()
    assert "Live comparison" in dashboard
    assert "simulated" not in dashboard
    assert home.count('class="recommender-title"') == 3
    assert "Item unlisted" in home
    assert "model-written" not in home
    assert "2\xa0days ago" in home
    assert "<h1>&lt;b&gt;Bold&lt;/b&gt; claims</h1>" in first
    assert "<p>Fish &amp; chips</p>" in first


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "holds none of feedback.csv.gz"),
        ({"feedback": "user,item\n1,2\n"}, "lacks these columns: kind, value, time"),
        ({"feedback": FEEDBACK + "z,a/b,read,,noon\n"}, "'noon' is not a time"),
    ],
)
def test_a_bad_folder_is_explained(tmp_path, tables, message):
    done = manage(tmp_path, "demo", "--no-serve", DEMO_DATA=data_folder(tmp_path, **tables))
    assert done.returncode == 1
    assert message in done.stderr
