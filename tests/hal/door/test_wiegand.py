import random

import pytest

from hal.door import CardRead, RejectedRead
from hal.door.pins import Edge
from hal.door.wiegand import WiegandReceiver, decode, encode
from hal.door.wiring import WiegandPins

lengths = pytest.mark.parametrize("length", [26, 34, 37])


def cards(length):
    rng = random.Random(length)
    return [0, (1 << length - 2) - 1, *(rng.getrandbits(length - 2) for _ in range(60))]


def pulses(bits, start_s=0.0, gap_s=0.001):
    return [Edge(start_s + n * gap_s, bit, False) for n, bit in enumerate(bits)]


def receive(edges, length):
    receiver = WiegandReceiver(WiegandPins(0, 1), length)
    return [read for edge in edges for read in receiver.feed(edge)] + receiver.silent_until(1e9)


@pytest.mark.parametrize(
    ("card", "bits"),
    [
        (0xD41B81, "1" + "11010100" + "0001101110000001" + "0"),
        (0x89D41B81, "1" + f"{0x89D41B81:032b}" + "1"),
        (1 << 17, "1" + f"{1 << 17:035b}" + "0"),  # bit 19 of 37 counts in both parities
    ],
)
def test_known_cards(card, bits):
    assert "".join(map(str, encode(card, len(bits)))) == bits


@lengths
def test_cards_are_read_at_any_lawful_pace_even_from_a_backlog(length):
    rng = random.Random(0)
    edges = []
    for second, card in enumerate(cards(length)):
        gap_s = rng.choice([0.0002, 0.001, 0.002, 0.02])
        edges += [
            edge._replace(time_s=edge.time_s + rng.uniform(0, 40e-6))
            for edge in pulses(encode(card, length), second, gap_s)
        ]
    assert [read.card for read in receive(edges, length)] == cards(length)


def test_timestamps_decide_the_order():
    edges = pulses(encode(0xD41B81, 26))
    edges[2], edges[3] = edges[3], edges[2]
    assert receive(edges, 26)[0].card == 0xD41B81


@lengths
def test_any_flipped_bit_is_rejected(length):
    for card in cards(length):
        for place in range(length):
            bits = encode(card, length)
            bits[place] ^= 1
            assert isinstance(decode(bits, length, 0), RejectedRead)


@lengths
def test_lost_bits_never_make_a_card(length):
    rng = random.Random(1)
    for card in cards(length):
        for lost in 1, 2, 3, 8, 11:  # 3, 8 and 11 leave the length of another format
            edges = sorted(rng.sample(pulses(encode(card, length)), length - lost))
            assert {read.reason for read in receive(edges, length)} == {"wrong_length"}


@lengths
def test_a_spike_does_not_stand_in_for_a_lost_bit(length):
    rng = random.Random(2)
    for card in cards(length):
        edges = pulses(encode(card, length))
        del edges[rng.randrange(1, 10)]
        edges.append(Edge(rng.uniform(0.012, 0.024), rng.randrange(2), False))
        assert [read.reason for read in receive(sorted(edges), length)] == ["bad_timing"]


@lengths
def test_swapped_wires_are_named_for_every_card(length):
    for card in cards(length):
        swapped = pulses([1 - bit for bit in encode(card, length)])
        assert [read.reason for read in receive(swapped, length)] == ["wires_swapped"]


def test_endless_noise_is_one_rejection_and_the_next_card_is_read():
    noise, card = receive(pulses([0, 1] * 5000) + pulses(encode(7, 26), 20), 26)
    assert noise.bits <= 256
    assert card == CardRead(card.time_s, 7)
