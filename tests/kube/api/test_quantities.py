import pytest

from incident_env.kube.api.quantities import amount, canonical, memory_text, scaled


@pytest.mark.parametrize(
    ("written", "value", "text"),
    [
        (0.1, 0.1, "100m"),
        ("2000m", 2, "2"),
        ("1000", 1000, "1k"),
        ("1.5Gi", 1.5 * 2**30, "1536Mi"),
        ("0.5Ki", 512, "512"),
        ("12e6", 12e6, "12e6"),
        ("1e2", 100, "100"),
        ("1E", 1e18, "1E"),
        ("250u", 0.00025, "250u"),
        ("-0.1n", -1e-10, "-1n"),
    ],
)
def test_a_quantity_has_a_value_and_one_spelling(written, value, text):
    assert (amount(written), canonical(written)) == (value, text)


@pytest.mark.parametrize("written", ["", "1GB", "1 Gi", "1K", "1e999999", "9" * 5000, "nan"])
def test_a_malformed_quantity_is_refused(written):
    with pytest.raises(ValueError, match="quantit"):
        amount(written)


def test_a_share_is_rounded_as_asked():
    assert [
        scaled("25%", 10, True),
        scaled("25%", 10, False),
        scaled("30%", 10, True),
        scaled(7, 2, False),
    ] == [3, 2, 3, 7]


def test_memory_is_written_in_the_largest_whole_unit():
    assert [memory_text(mb) for mb in (0, 0.5, 1536, 2048)] == ["0", "512Ki", "1536Mi", "2Gi"]
