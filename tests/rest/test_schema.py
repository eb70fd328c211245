import json
import subprocess
import sys

import hypothesis
import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.test import Client
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.services import ROOT, site_environment
from tests.settings import INSTALLED_APPS
from tests.site.planted import plant, reader

SECRET = "s" * 32


@pytest.fixture(scope="module")
def schema():
    """From the command that a site would run. It fails on any warning."""
    environment = site_environment(
        INSTALLED_APPS=[*INSTALLED_APPS, "drf_spectacular"],
        REST_FRAMEWORK={
            "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
            "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination",
            "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
        },
    )
    command = [sys.executable, "-m", "django", "spectacular", "--fail-on-warn", "--validate", "--format=openapi-json"]
    run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    return json.loads(run.stdout)


def test_the_schema_describes_every_endpoint(schema):
    assert sum(map(len, schema["paths"].values())) == 13
    listing = schema["paths"]["/recommender/{model}/recommendations/"]["get"]
    parameters = {each["name"]: each["schema"] for each in listing["parameters"]}
    assert parameters.keys() == {"model", "n", "near", "exclude", "strategy", "language", "also", "section"}
    assert "site.article" in parameters["model"]["enum"]


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(schema, transactional_db):
    plant(12, 2)
    client, statuses = Client(), set()
    client.force_login(reader(1))
    headers = {"Cookie": f"sessionid={client.cookies['sessionid'].value}; csrftoken={SECRET}", "X-CSRFToken": SECRET}
    described = schemathesis.openapi.from_dict(schema)
    described.app = WSGIHandler()
    described.config.generation.update(with_security_parameters=False)
    cases = [
        operation.ok().as_strategy(generation_mode=mode)
        for operation in described.get_all_operations()
        for mode in schemathesis.GenerationMode
        if mode == schemathesis.GenerationMode.POSITIVE or "/me/" not in operation.ok().path
    ]

    for strategy in cases:

        @hypothesis.settings(
            max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
        )
        @hypothesis.given(strategy, hypothesis.strategies.booleans())
        def check(case, of_a_real_item):
            if of_a_real_item and "key" in (case.path_parameters or {}):
                case.path_parameters.update(model="site.article", key="3")
            answer = case.call(headers=headers)
            statuses.add(answer.status_code)
            assert answer.status_code < 500, case.as_curl_command()
            # A key such as ".." leaves the API's addresses, and Django itself answers.
            if "html" not in answer.headers.get("content-type", [""])[0]:
                case.validate_response(answer, checks=[status_code_conformance, response_schema_conformance])

        check()
    assert {200, 204, 400, 404} <= statuses
