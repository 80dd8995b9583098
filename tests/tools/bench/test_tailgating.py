from tools.bench.tailgating import raises_alarm


def test_only_the_second_person_raises_the_alarm():
    assert raises_alarm("maixsense_a010", "close_behind", 20_008)
    assert not raises_alarm("maixsense_a010", "trolley", 20_002)
