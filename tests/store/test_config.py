import pytest

from chrome_agent.errors import Failure
from chrome_agent.store import config
from tests.support.paths import SAMPLES

SAMPLE = SAMPLES / "config-v1.toml"
EXPECTED = config.Config(
    idle_minutes=45,
    log_retention_days=14,
    policy=config.PolicyTable(
        allow_origin=("https://example.com", "*.example.org"),
        deny_origin=("admin.example.org",),
        no_eval=True,
        files_root=("~/Téléchargements",),
    ),
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_sample_as_editors_save_it(encoding, newline):
    config.path().write_text(SAMPLE.read_text(encoding="utf-8"), encoding=encoding, newline=newline)
    assert config.load() == EXPECTED


def test_no_file_means_the_defaults_and_an_edit_is_seen_at_once():
    assert config.load() == config.Config()
    config.path().write_text("idle-minutes = 1")
    assert config.load().idle_minutes == 1
    config.path().write_text("idle-minutes = 2")
    assert config.load().idle_minutes == 2


@pytest.mark.parametrize(
    ("data", "code", "said"),
    [
        (b"version = 2\nnew_key = 1", "unsupported", "version 2"),
        (b"[policy\n", "io", "line 1"),
        (b"[policy]\nno_evals = true", "io", "`no_eval` is one"),
        (b"[polcy]\nno_eval = true", "io", "`policy` is one"),
        (b"no_eval = true", "io", "under [policy]"),
        (b"[policy]\nidle_minutes = 3", "io", "above [policy]"),
        (b"[policy]\nno_eval = true\nno-eval = false", "io", "twice"),
        (b"[policy]\nread_only = 'yes'", "io", "policy.read_only"),
        (b"idle_minutes = -1", "io", "idle_minutes"),
        (b"idle_minutes = nan", "io", "idle_minutes"),
        (b"# caf\xe9", "io", "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_by_name_and_left_alone(data, code, said):
    config.path().write_bytes(data)
    with pytest.raises(Failure) as caught:
        config.load()
    assert caught.value.code == code
    assert said in caught.value.error and str(config.path()) in caught.value.error
    assert config.path().read_bytes() == data


def test_a_link_to_nowhere_is_not_taken_for_no_file():
    config.path().symlink_to("unmounted/config.toml")
    with pytest.raises(Failure, match="cannot be read"):
        config.load()


@pytest.mark.parametrize(
    "value", ["[" * 5000 + "]" * 5000, "{a=" * 5000 + "1" + "}" * 5000], ids=["lists", "tables"]
)
def test_deep_nesting_is_named(tmp_path, value):
    (tmp_path / "config.toml").write_text(f"idle_minutes = {value}")
    with pytest.raises(Failure, match="nested") as raised:
        config.load(tmp_path / "config.toml")
    assert raised.value.code == "io"
