import pytest

from stream_er.config import FieldSettings, Settings
from stream_er.errors import SettingsError
from stream_er.ingest.config_file import load_settings, to_toml, with_labels


def test_options_beat_overrides_which_beat_the_file(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text('id = "a"\ntime = "a"\nseed = 1\n[match]\nthreshold = 0.7\n')
    settings = load_settings(path, ["id=b", "time=007", "decay.enabled=false"], id="c", seed=None)
    assert (settings.id, settings.time, settings.seed) == ("c", "007", 1)
    assert (settings.match.threshold, settings.decay.enabled) == (0.7, False)


def test_free_keys_may_hold_dots_and_lists_need_no_brackets():
    overrides = ["fields.crm/home.tel.kind=phone", "kafka.sasl.username=me", "duplicate_free=a,b"]
    settings = load_settings(None, overrides)
    assert settings.fields == {"crm/home.tel": FieldSettings(kind="phone")}
    assert (settings.kafka, settings.duplicate_free) == ({"sasl.username": "me"}, ("a", "b"))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("match.treshold=0.9", r"Did you mean match\.threshold"),
        ("mach.threshold=0.9", r"Did you mean match\?"),
        ("fields.a.kind=emial", "Did you mean email"),
        ("match.threshold=2", r"match\.threshold: Expected float < 1"),
        ("seed.x=1", "is one value"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_says_what_is_right(override, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(None, [override])


def test_a_misspelt_key_in_a_file(tmp_path):
    (tmp_path / "a.toml").write_text("[fields.name]\nlable = 'x'\n")
    with pytest.raises(SettingsError, match=r"Did you mean fields\.name\.label"):
        load_settings(tmp_path / "a.toml")


def test_toml_reads_back_without_the_secrets(tmp_path):
    overrides = ['fields.a/"b".c.label=x', 'index.keys=[["x", "y"]]']
    (tmp_path / "a.toml").write_text(to_toml(load_settings(None, [*overrides, "kafka.a.b=secret"])))
    assert load_settings(tmp_path / "a.toml") == load_settings(None, overrides)


def test_a_mapping_keeps_the_kind_that_was_set():
    settings = with_labels(
        Settings(fields={"tel": FieldSettings(kind="phone")}), {("a", "tel"): "x"}
    )
    assert settings.fields["a/tel"] == FieldSettings(kind="phone", label="x")
