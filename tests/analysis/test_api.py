import base64
import json
import random

import jsonschema
import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from chrome_agent.analysis.api import infer_schema
from tests.support.analysis import SEEDS, findings, refusal


def entry(
    method, url, reply=None, sent=None, status=200, headers=(), kind="fetch", sent_type="application/json"
):
    request = {"method": method, "url": url if "//" in url else f"https://shop.example{url}"}
    request["headers"] = [{"name": name, "value": value} for name, value in headers]
    if sent:
        request["postData"] = {"mimeType": sent_type, "text": sent}
    content = {
        "mimeType": "application/json; charset=utf-8",
        "text": base64.b64encode(json.dumps(reply).encode()).decode(),
        "encoding": "base64",
    }
    return {
        "request": request,
        "response": {"status": status, "content": content if reply else {}},
        "_resourceType": kind,
    }


def summarize(*entries, **options):
    found = findings("api", json.dumps({"log": {"entries": entries}}), **options)
    document = json.loads(found.product)
    OpenAPIV31SpecValidator(document).validate()
    return found, document


def test_calls_become_operations_without_their_values():
    found, document = summarize(
        entry(
            "GET",
            "/users/17?page=1&tag=a&tag=b",
            {"id": 2**60, "nick": None},
            headers=[("Authorization", "Bearer hunter2")],
        ),
        entry(
            "GET", "/users/18?page=2&1712345678", {"id": 18, "nick": "hunter2", "by": {"ada@example.com": 1}}
        ),
        entry("GET", "/users/19?page=3", {"error": "gone"}, status=404, headers=[("X-Api-Key", "hunter2")]),
        entry(
            "POST",
            "https://ada:hunter2@login.example/in",
            sent="user=a&password=hunter2",
            sent_type="application/x-www-form-urlencoded",
            status=0,
        ),
        entry("PROPFIND", "/dav/{odd}", status=207),
        entry("GET", "/app.js", kind="script"),
        entry("OPTIONS", "/in", headers=[("Access-Control-Request-Method", "POST")]),
    )
    assert (found.result["calls"], found.result["skipped"]) == (
        5,
        2,
    ) and "PROPFIND /dav/%7Bodd%7D" in found.warnings[0]
    assert not any(
        value in json.dumps([document, found.result]) for value in ("hunter2", "ada", "1712345678")
    )
    users = document["paths"]["/users/{userId}"]["get"]
    assert [(each["name"], each["required"], each["schema"]["type"]) for each in users["parameters"]] == [
        ("userId", True, "integer"),
        ("page", True, "integer"),
        ("tag", False, "array"),
        ("x-api-key", False, "string"),
    ]
    assert users["responses"]["200"]["content"]["application/json"]["schema"] == {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "nick": {"type": ["null", "string"]},
            "by": {"type": "object", "additionalProperties": {"type": "integer"}},
        },
        "required": ["id", "nick"],
    }
    assert users["security"] == [{"bearer": []}] and users["responses"].keys() == {"200", "404"}
    login = document["paths"]["/in"]["post"]
    assert login["servers"] == [{"url": "https://login.example"}]
    assert login["requestBody"]["content"]["application/x-www-form-urlencoded"]["schema"]["required"] == [
        "password",
        "user",
    ]


@pytest.mark.parametrize(
    ("paths", "templates"),
    [
        (
            ["/v2/categories/3/items/550e8400-e29b-41d4-a716-446655440000"],
            ["/v2/categories/{categoryId}/items/{itemId}"],
        ),
        (["/1/2", "/oauth2/sha256sum", "/", "/a/"], ["/", "/a/", "/oauth2/sha256sum", "/{id}/{id1}"]),
        (
            ["/posts/tea", "/posts/milk", "/posts/rye", "/posts/tea/likes"],
            ["/posts/{postId}", "/posts/{postId}/likes"],
        ),
        (["/api/tea", "/api/milk", "/api/rye"], ["/api/milk", "/api/rye", "/api/tea"]),
        (["/posts/new", "/posts/top"], ["/posts/new", "/posts/top"]),
    ],
)
def test_path_templates(paths, templates):
    assert list(summarize(*(entry("GET", path, {"a": 1}) for path in paths))[1]["paths"]) == templates


def test_a_filter_and_a_file_that_is_no_har():
    assert list(summarize(entry("GET", "/a"), entry("GET", "/b"), filter="/b")[1]["paths"]) == ["/b"]
    assert "`log`" in refusal("api", "{}").error


@pytest.mark.parametrize("seed", SEEDS)
def test_an_inferred_schema_accepts_its_samples(seed):
    rng = random.Random(seed)

    def value(depth):
        if depth == 0 or rng.random() < 0.3:
            return rng.choice([None, True, 1, 1.5, "a"])
        items = [value(depth - 1) for _ in range(rng.randrange(4))]
        return (
            items
            if rng.random() < 0.4
            else {rng.choice(["a", "type", "properties", "$ref", "1", "22"]): each for each in items}
        )

    for _ in range(40):
        samples = [value(3) for _ in range(rng.randint(1, 4))]
        validator = jsonschema.Draft202012Validator(infer_schema(samples))
        assert all(map(validator.is_valid, samples)), samples


def test_a_huge_schema_is_cut_in_the_reply_and_whole_in_the_file():
    body = json.dumps(
        {
            "rows": [
                {"inner": {f"field_{letter * 9}_{other}": 1 for letter in "abcdefghij" for other in "klmnop"}}
            ]
        }
    )
    entry = {
        "request": {"method": "POST", "url": "https://a.example/rows"},
        "response": {"status": 200, "content": {"mimeType": "application/json", "text": body}},
    }
    found = findings("api", json.dumps({"log": {"entries": [entry]}}), limit=50)
    schema = found.result["operations"][0]["responses"]["200"]["application/json"]
    assert schema["properties"]["rows"]["items"]["properties"] == {"inner": {"type": "object", "x-cut": True}}
    assert list(found.truncated) == ["operations.0"] and b"field_jjjjjjjjj_p" in found.product
