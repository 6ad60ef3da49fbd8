import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from svkit.engine.config import read_config
from svkit.errors import UserError
from tests.support import ROOT, svk


@pytest.fixture
def config(tmp_path):
    def read(text, name="my.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_config(tmp_path / name)

    return read


def test_later_wins(config):
    config("train-svm: {c: 2, loss: squared}", "base.yaml")
    mine = config("extends: base.yaml\ntrain-svm: {c: 3}\nsystems:\n  soft: {scorer: svm, train-svm: {c: 1e-2}}")
    assert mine.values("train-svm")["c"] == 3
    assert mine.values("train-svm", "soft").items() >= {"c": 0.01, "loss": "squared", "negatives": "dev"}.items()


def test_a_shared_base_does_not_undo_an_earlier_file(config):
    config("recipe: {systems: kernel}", "first.yaml")
    config("train-ubm: {seed: 4}", "second.yaml")
    assert config("extends: [first.yaml, second.yaml]").values("recipe")["systems"] == "kernel"


def test_families_and_systems_are_chosen_in_order_and_once(config):
    chosen = config("").choose("dm-vz, anchor")
    assert chosen[0] == "dm-vz"
    assert len(chosen) == 17


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbftrain-ubm:\r\n  gaussians: 64\r\n\r\n",
        "train-ubm:\n  gaussians: 64\n".encode("utf-16"),
        b"---\n# caf\xc3\xa9\ntrain_ubm: {gaussians: '64'}\ntrain-svm:\n",
        b"train-ubm: {gaussians: 6.4e1}",
    ],
)
def test_configs_as_people_save_them(config, text):
    assert config(text).values("train-ubm")["gaussians"] == 64


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train-ubm:\n  gausians: 4", r"my.yaml:2: unknown train-ubm setting 'gausians'. Did you mean 'gaussians'"),
        ("train-umb: {}", "Did you mean 'train-ubm'"),
        ("train-ubm: {gaussians: 0}", "expected a whole number from 1 up to 65536"),
        ("train-ubm: {gaussians: 1.5}", "expected a whole number"),
        ("train-ubm:\n  gaussians: 1,024", "found '1,024'"),
        ("train-svm: {c: .nan}", "expected a number above 0"),
        ("train-svm: {loss: hing}", "Did you mean 'hinge'"),
        ("train-ubm: {seed: 1}\ntrain-ubm: {seed: 2}", "my.yaml:2: 'train-ubm' is given twice"),
        ("train-ubm:\n\tseed: 1", "my.yaml:2: not valid YAML"),
        ("train-ubm: 4", "expected 'key: value'"),
        ("systems: {mine: {family: x}}", "'mine' needs a scorer"),
        ("systems: {../up: {scorer: svm}}", "will name files"),
        ("extends: gone.yaml", "neither beside this file"),
        ("extends: /etc/hosts", "only .yaml files"),
        ("extract-features: {allow-pipes: true}", "unknown extract-features setting"),
        ("train-ubm: {seed: !!python/object/apply:os.getpid []}", "expected a whole number"),
        ("[" * 17 + "]" * 17, "nested more than 16 deep"),
        ("[" * 100_000, "nest"),
        ("#" * 2_000_000, "larger than a config may be"),
        (b"# caf\xe9\n", "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_config_is_explained(config, text, message):
    with pytest.raises(UserError, match=message):
        config(text)


def test_configs_that_extend_each_other_are_refused(config, tmp_path):
    (tmp_path / "other.yaml").write_text("extends: my.yaml")
    with pytest.raises(UserError, match="extends itself"):
        config("extends: other.yaml")


WORDS = ["systems", "extends", "train-ubm", "seed", "scorer", "svm", "a", "1", ": ", "\n", "  ", *"{}[],&*!-'"]


@given(st.lists(st.sampled_from(WORDS), max_size=14))
def test_any_text_is_a_config_or_a_clear_error(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_text("".join(words))
    try:
        result = read_config(path).values("train-ubm")["gaussians"]
    except UserError as error:
        result = "fuzzed.yaml" in str(error)
    assert result


@pytest.mark.parametrize("path", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_choose_systems(path):
    assert read_config(path).choose()


def test_the_resolved_config_resolves_to_itself(tmp_path):
    first = svk("show-config", "--config", ROOT / "conf/nist06.yaml").stdout
    (tmp_path / "resolved.yaml").write_text(first)
    assert svk("show-config", "--config", tmp_path / "resolved.yaml").stdout == first
    assert yaml.safe_load(first)["train-ubm"]["gaussians"] == 2048
