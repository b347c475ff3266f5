import pytest

from chrome_agent.verdict.response_errors import reported_error


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"data": None, "errors": [{"message": "Not allowed"}]}, "Not allowed"),
        ([{"data": {}}, {"errors": [{"message": "Second failed"}]}], "Second failed"),
        ({"ok": False, "error": "channel_not_found"}, "channel_not_found"),
        ({"success": False, "errors": {"email": ["is taken"]}}, "is taken"),
        ({"success": False}, "The response says that it failed."),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -1, "message": "No such method"}}, "No such method"),
        ({"status": "error", "message": "Quota"}, "Quota"),
        ({"data": {}, "errors": []}, None),
        ({"errors": {}}, None),
        ({"error": None, "result": 1}, None),
        ({"ok": True, "errors": ["an old one"]}, None),
        ({"errors": 3, "warnings": 1}, None),
        ({"id": 7, "status": "error", "error": "The build broke"}, None),
        ([{"name": "job", "ok": False}], None),
        ("error", None),
    ],
)
def test_what_a_body_reports(body, reason):
    assert reported_error(body) == reason
