import pytest

from chrome_agent.secrets.credentials import redact_body, redact_header, redact_url


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (
            "https://a.test/?q=tea&author=ada&zip_code=1&keyword=x",
            "https://a.test/?q=tea&author=ada&zip_code=1&keyword=x",
        ),
        (
            "https://a.test/?accessToken=S&X-Amz-Signature=S&page=2",
            "https://a.test/?accessToken=_&X-Amz-Signature=_&page=2",
        ),
        ("https://ada:S@a.test/#id_token=S", "https://_@a.test/#id_token=_"),
        ("https://a.test/;jsessionid=S", "https://a.test/;jsessionid=_"),
        ("https://a.test/?next=%2Fb%3Fkey%3DS", "https://a.test/?next=%2Fb%3Fkey%3D_"),
        ("https://a.test/r/eyJhbGciOi.eyJzdWIiOi.c2ln", "https://a.test/r/_"),
    ],
)
def test_urls(url, shown):
    assert redact_url(url).replace("<redacted>", "_") == shown


@pytest.mark.parametrize(
    ("body", "mime", "shown"),
    [
        (
            '{"a": {"password": "x\\"y", "code": "GB"}, "pin": 1234}',
            "application/json",
            '{"a": {"password": "_", "code": "GB"}, "pin": "_"}',
        ),
        ("user=ada&pass=S", "application/x-www-form-urlencoded", "user=ada&pass=_"),
        (
            '--b\r\nContent-Disposition: form-data; name="csrf"\r\n\r\nS\r\n--b--',
            "multipart/form-data",
            '--b\r\nContent-Disposition: form-data; name="csrf"\r\n\r\n_\r\n--b--',
        ),
    ],
)
def test_bodies(body, mime, shown):
    assert redact_body(body, mime).replace("<redacted>", "_") == shown


@pytest.mark.parametrize("piece", ["eyJ-", '; name="a"', '; name="a"\n\n', '"a":[', "http://a?b=", "://a"])
def test_a_body_of_false_starts_is_read_once(piece):
    """Searched afresh from each start, a megabyte of these would take hours."""
    body = piece * (2**20 // len(piece))
    assert redact_body(body, "multipart/form-data") == body


def test_headers():
    assert {
        redact_header(name, "S") for name in ("Cookie", "x-api-key", "X-CSRFToken", "Proxy-Authorization")
    } == {"<redacted>"}
    assert redact_header("Referer", "https://a.test/?token=S") == "https://a.test/?token=<redacted>"
    assert redact_header("Accept", "text/html;q=0.9") == "text/html;q=0.9"
