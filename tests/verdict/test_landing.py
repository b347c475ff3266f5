import pytest

from chrome_agent.verdict.landing import PageSurvey, classify_landing

HOME = "https://example.com/a"


@pytest.mark.parametrize(
    ("final", "redirected"),
    [
        ("https://EXAMPLE.com:443/a/#top", False),
        ("https://example.com/b", True),
        ("http://example.com/a", True),
        (f"{HOME}?x", True),
    ],
)
def test_what_counts_as_a_redirect(final, redirected):
    assert classify_landing(HOME, final, 200, None).redirected == redirected


@pytest.mark.parametrize(
    ("path", "hinted"), [("/login", True), ("/u/sign-in", True), ("/sso/start", True), ("/authors", False)]
)
def test_a_redirect_to_a_login(path, hinted):
    assert bool(classify_landing(HOME, f"https://example.com{path}", 200, None).hint) == hinted


@pytest.mark.parametrize(
    ("status", "survey", "serving"),
    [
        (403, PageSurvey(40, 0, 1, 1, ["https://challenges.cloudflare.com/x.js"]), "challenge"),
        (200, PageSurvey(40, 0, 0, 1, ["https://www.google.com/recaptcha/api.js"]), "challenge"),
        (200, PageSurvey(40, 2, 0, 1, ["https://hcaptcha.com/x.js"]), "page"),
        (200, PageSurvey(40, 0, 0, 1, ["https://nothcaptcha.com/x.js"]), "page"),
        (599, None, "error"),
        (200, None, "unreadable"),
        (200, PageSurvey(511, 0, 0, 0, []), "nothing_actionable"),
        (200, PageSurvey(512, 0, 0, 0, []), "page"),
    ],
)
def test_serving(status, survey, serving):
    assert classify_landing(HOME, HOME, status, survey).serving == serving


@pytest.mark.parametrize(("final", "hinted"), [("/admin/auth/users/", False), ("/admin/auth/login/", True)])
def test_a_login_word_that_was_asked_for(final, hinted):
    assert (
        bool(
            classify_landing(
                "https://example.com/admin/auth/users/add", f"https://example.com{final}", 200, None
            ).hint
        )
        == hinted
    )


@pytest.mark.parametrize(("final", "hinted"), [("/admin/auth/users/", False), ("/sso/start", True)])
def test_leaving_a_login_page(final, hinted):
    landed = classify_landing("https://example.com/admin/login/", f"https://example.com{final}", 200, None)
    assert bool(landed.hint) == hinted


@pytest.mark.parametrize(
    ("requested", "final", "passwords", "hinted"),
    [
        ("/login_wall.html", "/login.html", 0, True),
        ("/orders", "/session/new", 1, True),
        ("/orders", "/password/change", 2, False),
        ("/account", "/account?lang=en", 1, False),
    ],
)
def test_a_login_page_is_known_by_its_segment_or_its_password_field(requested, final, passwords, hinted):
    survey = PageSurvey(40, 3, 0, 0, [], passwords=passwords)
    landed = classify_landing(f"https://example.com{requested}", f"https://example.com{final}", 200, survey)
    assert ("login page" in (landed.hint or "")) == hinted


def test_a_challenge_on_a_usable_page_is_named():
    landed = classify_landing(HOME, HOME, 200, PageSurvey(40, 2, 0, 1, ["https://js.hcaptcha.com/1/api.js"]))
    assert (landed.serving, landed.challenge_from) == ("page", "hcaptcha.com")
